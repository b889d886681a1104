import { ClickHouseError } from "@clickhouse/client";
import { distinct } from "@/lib/model/grouping";
import type { ClickHouseConnection } from "@/lib/model/pipeline";
import { agree, listed } from "@/lib/wording/count";
import { messageOf, PlainError, SourceError } from "../source-error";
import { tidyClickHouseError } from "../stack-trace";

const SETTING_REFUSED = new Set(["115", "164", "452"]);
const LOGIN_REFUSED = new Set(["192", "193", "194", "516"]);
const TOO_HEAVY = new Set(["158", "159", "160", "241", "307", "396"]);

export function refusesSettings(error: unknown): boolean {
  return error instanceof ClickHouseError && SETTING_REFUSED.has(error.code);
}

export function explain(error: unknown, { url, username }: ClickHouseConnection, query: string): SourceError {
  if (error instanceof SourceError) return error;
  if (!(error instanceof ClickHouseError)) {
    // Without a system call behind it, the error may be the body of an answer.
    const Failure = error instanceof Error && "syscall" in error ? PlainError : SourceError;
    return new Failure(
      `ClickHouse at ${url} did not answer: ${messageOf(error).trim().slice(0, 200)}.`,
      "Check that it is up and that the connection's `url` is its HTTP address.",
    );
  }
  const message = `ClickHouse answered ${error.type ?? "error"} (${error.code}): ${tidyClickHouseError(error.message)}`;
  return new SourceError(message, remedyFor(error, username, query));
}

function remedyFor({ code, message }: ClickHouseError, username: string, query: string): string {
  if (LOGIN_REFUSED.has(code)) return "Check the ClickHouse connection's `username` and `password`.";
  if (TOO_HEAVY.has(code)) return "Investigate a shorter window, or raise the limits of Rowtrace's ClickHouse user.";
  const grant = /necessary to have (?:the )?grant (\w[\w ]*?)(?:\([^)]*\))? ON ([\w.*`]*[\w*`])/.exec(message);
  if (grant) return `Run \`GRANT ${grant[1] ?? ""} ON ${(grant[2] ?? "").replaceAll("`", "")} TO ${username}\`.`;
  // merge() does not say which log it missed, nor whether that one is denied or switched off.
  const logs = distinct([...query.matchAll(/merge\('system', '\^(\w+)/g)].map(([, log]) => log ?? ""));
  if (code === "636" && logs.length > 0) {
    const grants = listed(logs.map((log) => `\`GRANT SELECT ON system.${log}* TO ${username}\``));
    return `Run ${grants}, and check that the server's config turns ${agree(logs.length, "that log", "those logs")} on.`;
  }
  if (code === "701" || code === "170") return "Set the connection's `cluster` to a name from system.clusters.";
  if (code === "279" || code === "210") return "Bring the node that does not answer back, then run again.";
  return "Run the recorded SQL by hand to see the whole error.";
}
