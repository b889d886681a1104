/** A failed call, with what a person can do about it. */
export class SourceError extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
    this.name = "SourceError";
  }
}

/** A failure in Rowtrace's own words alone. Where fields are masked, any other is taken to quote a record. */
export class PlainError extends SourceError {}

/** Node hides the useful part of a network error in `cause`, or in `errors` when several addresses were tried. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && error.errors.length > 0) return messageOf(error.errors[0]);
  return error.cause instanceof Error ? messageOf(error.cause) : error.message;
}
