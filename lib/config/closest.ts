import editDistance from "damerau-levenshtein";

/** The known name that `typed` is most likely a slip for, if any is close enough to suggest. */
export function closest(typed: string, known: readonly string[]): string | undefined {
  const allowed = typed.length > 4 ? 2 : 1;
  const lower = typed.toLowerCase();
  const nearest = known
    .map((name) => ({ name, edits: editDistance(lower, name.toLowerCase()).steps }))
    .filter(({ edits }) => edits <= allowed)
    .sort((a, b) => a.edits - b.edits)[0];
  return nearest?.name ?? known.find((name) => lower.length > 3 && name.toLowerCase().startsWith(lower));
}
