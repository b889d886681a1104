/** The known name that `typed` is most likely a slip for, if any is close enough to suggest. */
export function closest(typed: string, known: readonly string[]): string | undefined {
  const allowed = typed.length > 4 ? 2 : 1;
  const lower = typed.toLowerCase();
  const nearest = known
    .map((name) => ({ name, edits: editDistance(lower, name.toLowerCase()) }))
    .filter(({ edits }) => edits <= allowed)
    .sort((a, b) => a.edits - b.edits)[0];
  return nearest?.name ?? known.find((name) => lower.length > 3 && name.toLowerCase().startsWith(lower));
}

/** Swapping two neighbours counts as one edit. */
function editDistance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number) => (i === 0 || j === 0 ? i + j : (rows[i - 1]?.[j - 1] ?? 0));
  for (let i = 1; i <= a.length; i++) {
    const row: number[] = [];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replace, isSwap ? at(i - 2, j - 2) + 1 : Infinity));
    }
  }
  return at(a.length, b.length);
}
