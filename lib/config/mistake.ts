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
