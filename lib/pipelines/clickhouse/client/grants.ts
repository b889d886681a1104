import type { TableName } from "@/lib/model/facts/table";

/** A name as a statement needs it. Double quotes, since a remedy puts the statement between backquotes. */
export function spelled(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&").replaceAll("`", "\\x60")}"`;
}

export const spelledTable = ({ database, table }: TableName): string => `${spelled(database)}.${spelled(table)}`;

/** `on` is already spelled, and may hold a wildcard. */
export const grantLine = (privilege: string, on: string, username: string): string =>
  `\`GRANT ${privilege} ON ${on} TO ${spelled(username)}\``;

const NAME = String.raw`(?:\x60(?:[^\x60\\]|\\.)*\x60\*?|[\w*]+)`;
const WANTED = new RegExp(
  String.raw`necessary to have (?:the )?grant (\w[\w ]*?)(?:\(.*?\))? ON (${NAME}(?:\.${NAME})?)`,
);

/** The GRANT that a denial asks for, on the whole table: the next query will want other columns. */
export function grantAskedFor(denial: string, username: string): string | null {
  const [, privilege, on] = WANTED.exec(denial) ?? [];
  if (privilege === undefined || on === undefined) return null;
  const respelled = on.replace(/`((?:[^`\\]|\\.)*)`/g, (_, name: string) => spelled(name.replace(/\\(.)/g, "$1")));
  return grantLine(privilege, respelled, username);
}
