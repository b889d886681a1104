import type { z } from "zod";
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

export type KeyPath = readonly PropertyKey[];

/** Its text never holds a value that could be a secret. */
export interface Mistake {
  path: KeyPath;
  /** What is wrong, then how to mend it. */
  text: string;
  /** Where it is left out, the line is looked up from the path. */
  line?: number;
}

/** The message has one line for each mistake: `file:line: key: what is wrong, and the fix`. */
export class ConfigError extends Error {
  override name = "ConfigError";
}

export function formatPath(path: KeyPath): string {
  return path
    .map((key, index) => (typeof key === "number" ? `[${key}]` : `${index > 0 ? "." : ""}${String(key)}`))
    .join("");
}

export function configError(file: string, mistakes: Required<Mistake>[]): ConfigError {
  const lines = mistakes
    .toSorted((a, b) => a.line - b.line)
    .map(({ line, path, text }) => `${file}:${line}: ${path.length > 0 ? `${formatPath(path)}: ` : ""}${text}`);
  return new ConfigError([...new Set(lines)].join("\n"));
}

export interface SchemaMistake extends Mistake {
  /** For an unknown key, the key that was probably meant. That one need not be reported missing as well. */
  meant?: KeyPath;
}

export function explainIssues(issues: z.core.$ZodIssue[], document: unknown): SchemaMistake[] {
  return issues.flatMap((issue): SchemaMistake[] => {
    const path = asWritten(issue.path, document);
    if (issue.code !== "unrecognized_keys") return [{ path, text: issue.message }];
    return issue.keys.map((key) => {
      const meant = closest(key, issue.message.split(", "));
      const fix = meant ? `Did you mean "${meant}"?` : `The keys here are: ${issue.message}.`;
      return { path: [...path, key], text: `Unknown key. ${fix}`, meant: meant ? [...path, meant] : undefined };
    });
  });
}

/** The schema wraps a lone value in a list, and a masked path in a set of keys. This takes out what the file lacks. */
function asWritten(path: KeyPath, document: unknown): KeyPath {
  let node = document;
  return path.filter((key) => {
    if (typeof key === "number" ? !Array.isArray(node) : typeof node === "string") return false;
    node = typeof node === "object" && node !== null ? Reflect.get(node, key) : undefined;
    return true;
  });
}
