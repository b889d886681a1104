/** Something that could not be learned. Never to be read as "nothing there". */
export interface Gap {
  ok: false;
  reason: string;
  remedy: string;
  evidence: string[];
}

export type Known<T> = { ok: true; value: T; evidence: string[] };
export type Observed<T> = Known<T> | Gap;

export function observed<T>(value: T, evidence: string[]): Observed<T> {
  return { ok: true, value, evidence };
}

export function gap(reason: string, remedy: string, evidence: string[] = []): Gap {
  return { ok: false, reason, remedy, evidence };
}

export const NOT_READ: Gap = gap("This was not read.", "Run the investigation again.");

/** Declares a fact by its type, with the value that it has until it is read. */
export const notRead = <T>(): Observed<T> => NOT_READ;

export function valueOf<T>(fact: Observed<T>): T | null {
  return fact.ok ? fact.value : null;
}

export function mapObserved<T, U>(fact: Observed<T>, convert: (value: T) => U): Observed<U> {
  return fact.ok ? observed(convert(fact.value), fact.evidence) : fact;
}

export function evidenceOf(...facts: Observed<unknown>[]): string[] {
  return [...new Set(facts.flatMap((fact) => fact.evidence))];
}
