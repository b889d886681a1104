import type { z } from "zod";
import { closest } from "./closest";
import type { KeyPath, Mistake } from "./mistake";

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
