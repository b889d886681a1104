import type { ListedId } from "@/lib/model/facts/records";

// A list may be in any order, but ids that are all whole numbers are their own sequence.
function inSequence(listed: readonly ListedId[]): { ids: readonly ListedId[]; by: string } {
  if (!listed.every(({ shown }) => /^\d{1,40}$/.test(shown))) return { ids: listed, by: "in the list" };
  return { ids: listed.toSorted((a, b) => Number(BigInt(a.shown) - BigInt(b.shown))), by: "in numerical order" };
}

/** Where the missing ids are one unbroken stretch: whether it is the sequence's tail, and what orders the sequence. */
export function stretchOfMissing(listed: readonly ListedId[]): { isTail: boolean; by: string } | null {
  const { ids, by } = inSequence(listed);
  const isMissing = ({ where }: ListedId): boolean => where === "missing";
  const [first, last] = [ids.findIndex(isMissing), ids.findLastIndex(isMissing)];
  // One id is no pattern, and with nothing before them there is no sequence to have been broken.
  if (first < 1 || last === first || !ids.slice(first, last).every(isMissing)) return null;
  return { isTail: last === ids.length - 1, by };
}
