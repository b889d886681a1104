import path from "node:path";
import { attempt, InputError } from "@/lib/input/errors";
import { decodeText, UNDECODABLE } from "@/lib/input/text";
import { readSmallFile } from "./small-file";

export type Environment = Partial<Record<string, string>>;

/** What the config's references are filled in from. `folder` is the config file's. */
interface Surroundings {
  env: Environment;
  folder: string;
}

const VARIABLE = String.raw`\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}`;
// A path may hold variables, as in ${file:${CREDENTIALS_DIRECTORY}/password}.
const FILE = String.raw`\$\{file:(?!-)((?:\$\{[^{}]*\}|[^{}])*)\}`;
const REFERENCE = new RegExp(String.raw`\$\$\{|${FILE}|${VARIABLE}|\$\{`, "g");

/**
 * Fills in `${NAME}`, `${NAME:-default}` and `${file:PATH}`; `$${` is a literal `${`. What a variable or a file holds is
 * never read again.
 */
export function expandVariables(text: string, around: Surroundings, report: (problem: string) => void): string {
  return text.replace(REFERENCE, (match, file?: string, name?: string, fallback?: string) => {
    if (match === "$${") return "${";
    if (file !== undefined) {
      const secret = attempt(() => readSecret(file.trim(), around));
      if (typeof secret === "string") return secret;
      report(secret.message);
      return match;
    }
    if (name === undefined) {
      report(
        "This has a ${ that starts no variable. Write ${NAME} or ${file:PATH}, or $${ for those two characters themselves.",
      );
      return match;
    }
    const value = Object.hasOwn(around.env, name) ? around.env[name] : undefined;
    if (fallback !== undefined) return value || fallback;
    if (value === undefined) report(`The environment variable ${name} is not set. Set it, or write the value here.`);
    return value ?? match;
  });
}

function readSecret(written: string, around: Surroundings): string {
  if (written === "") throw new InputError("This names no file. Write ${file:/run/secrets/password}");
  const file = expandVariables(written, around, (problem) => {
    throw new InputError(problem);
  });
  const name = `The file ${written}`;
  const text = decodeText(readSmallFile(path.resolve(around.folder, file), name));
  if (text === null || text.includes(UNDECODABLE)) throw new InputError(`${name} is not text. Save it as UTF-8.`);
  if (text.trim() === "") throw new InputError(`${name} is empty. Put the value in it, or remove this key.`);
  // Editors and `echo` end a file with a newline, or with blank lines. Spaces may be part of a password, so they stay.
  const end = text.indexOf("\n", text.trimEnd().length);
  return end === -1 ? text : text.slice(0, end);
}
