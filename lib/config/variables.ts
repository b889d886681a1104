import path from "node:path";
import { decodeText, UNDECODABLE } from "@/lib/input/text";
import { readSmallFile } from "./small-file";

export type Environment = Partial<Record<string, string>>;

/** What the config's references are filled in from. `folder` is the config file's. */
export interface Surroundings {
  env: Environment;
  folder: string;
}

type Report = (problem: string) => void;

const VARIABLE = String.raw`\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}`;
// A path may hold variables, as in ${file:${CREDENTIALS_DIRECTORY}/password}.
const FILE = String.raw`\$\{file:(?!-)((?:\$\{[^{}]*\}|[^{}])*)\}`;
const REFERENCE = new RegExp(String.raw`\$\$\{|${FILE}|${VARIABLE}|\$\{`, "g");

/**
 * Fills in `${NAME}`, `${NAME:-default}` and `${file:PATH}`; `$${` is a literal `${`. What a variable or a file holds is
 * never read again.
 */
export function expandVariables(text: string, around: Surroundings, report: Report): string {
  return text.replace(REFERENCE, (match, file?: string, name?: string, fallback?: string) => {
    if (match === "$${") return "${";
    if (file !== undefined) return readSecret(file.trim(), around, report) ?? match;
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

function readSecret(written: string, around: Surroundings, report: Report): string | null {
  const refuse = (problem: string): null => {
    report(problem);
    return null;
  };
  if (written === "") return refuse("This names no file. Write ${file:/run/secrets/password}");
  const problems: string[] = [];
  const file = expandVariables(written, around, (problem) => problems.push(problem));
  if (problems[0] !== undefined) return refuse(problems[0]);

  const read = readSmallFile(path.resolve(around.folder, file));
  if ("problem" in read) return refuse(`The file ${written} ${read.problem}`);
  const text = decodeText(read.bytes);
  if (text === null || text.includes(UNDECODABLE)) return refuse(`The file ${written} is not text. Save it as UTF-8.`);
  if (text.trim() === "") return refuse(`The file ${written} is empty. Put the value in it, or remove this key.`);
  // Editors and `echo` end a file with a newline, or with blank lines. Spaces may be part of a password, so they stay.
  const end = text.indexOf("\n", text.trimEnd().length);
  return end === -1 ? text : text.slice(0, end);
}
