import { MASKED } from "@/lib/model/evidence";

// A parser would round big integers and keep only one of two fields with the same name, so the text is walked instead.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s"{}[\],:]+/g;
const DEEPEST = 100;

/** A stretch of the text. `said` is a name or a plain value, with its escapes undone. */
interface Piece {
  start: number;
  end: number;
  said: string;
}

export interface JsonReading {
  /** The values at the masked paths, each whole. */
  masked: Omit<Piece, "said">[];
  /** The names and plain values outside those. */
  open: Piece[];
  /** The plain values inside them. */
  values: string[];
  /** The names inside them, which in a map are data too. */
  names: string[];
}

/** What is left of the paths under a field, or "all". A name may hold dots itself, as flattened records' names do. */
function below(paths: string[], name: string): string[] | "all" {
  if (paths.some((path) => name === path || name.startsWith(`${path}.`))) return "all";
  return paths.flatMap((path) => (path.startsWith(`${name}.`) ? [path.slice(name.length + 1)] : []));
}

/** Finds the values at some lower-case paths. Null unless the text is a JSON object that can be followed to its end. */
export function readJson(text: string, paths: string[] | "all"): JsonReading | null {
  if (paths !== "all" && !text.trimStart().startsWith("{")) return null;
  const reading: JsonReading = { masked: [], open: [], values: [], names: [] };
  const tokens = text.matchAll(TOKEN);
  const next = (): Piece & { raw: string } => {
    const { 0: raw = "", index: start = 0 } = tokens.next().value ?? {};
    const said = raw.startsWith('"') ? (JSON.parse(raw) as string) : raw;
    return { start, end: start + raw.length, said, raw };
  };

  const visit = (first: ReturnType<typeof next>, wanted: string[] | "all", inside: boolean, depth: number): void => {
    if (depth > DEEPEST) throw new RangeError("Nested too deeply.");
    const nests = first.raw === "{" || first.raw === "[";
    // A plain value where a path expects fields may be those fields as JSON text, or in any other form.
    const hidden = wanted === "all" || (!nests && wanted.length > 0 && first.raw !== "null");
    let last = first;
    if (nests) {
      for (last = next(); last.raw !== "}" && last.raw !== "]"; last = next()) {
        if (first.raw === "[") visit(last, wanted, hidden, depth + 1);
        else {
          if (hidden) reading.names.push(last.said);
          else reading.open.push(last);
          visit(next(), wanted === "all" ? wanted : below(wanted, last.said.toLowerCase()), hidden, depth + 1);
        }
      }
    } else if (!hidden) reading.open.push(first);
    else if (!/^(true|false|null)$/.test(first.raw)) {
      const inner = /^\s*["[{]/.test(first.said) ? readJson(first.said, "all") : null;
      for (const value of [first.said, ...(inner?.values ?? [])]) reading.values.push(value);
    }
    if (hidden && !inside) reading.masked.push({ start: first.start, end: last.end });
  };
  try {
    // The walk takes it for granted that the text is JSON.
    JSON.parse(text);
    visit(next(), paths, false, 0);
    return reading;
  } catch {
    return null;
  }
}

/** The text as it was written, less its masked values and the other pieces that `betrays` picks out. */
export function rewriteJson(text: string, reading: JsonReading, betrays: (said: string) => boolean): string {
  const cuts = [...reading.masked, ...reading.open.filter(({ said }) => betrays(said))];
  let [kept, position] = ["", 0];
  for (const { start, end } of cuts.sort((a, b) => a.start - b.start)) {
    kept += `${text.slice(position, start)}"${MASKED}"`;
    position = end;
  }
  return kept + text.slice(position);
}
