import { ClickHouseError } from "@clickhouse/client";
import { distinct } from "@/lib/model/grouping";
import type { ClickHouseConnection } from "@/lib/model/pipeline";
import { agree, listed } from "@/lib/wording/count";
import { saysItWantsTls } from "../http-request";
import { messageOf, PlainError, SourceError } from "../source-error";
import { tidyClickHouseError } from "../stack-trace";
import { networkError, type Peer } from "../tls";
import { grantAskedFor, grantLine } from "./grants";

const SETTING_REFUSED = new Set(["115", "164", "452"]);
const LOGIN_REFUSED = new Set(["192", "193", "194", "516"]);
const TOO_HEAVY = new Set(["158", "159", "160", "241", "307", "396"]);
const PORTS = "By default ClickHouse has HTTP on 8123 and HTTPS on 8443; 9000 and 9440 are its native protocol.";

export function refusesSettings(error: unknown): boolean {
  return error instanceof ClickHouseError && SETTING_REFUSED.has(error.code);
}

export function explain(error: unknown, connection: ClickHouseConnection, query: string): SourceError {
  if (error instanceof SourceError) return error;
  if (!(error instanceof ClickHouseError)) return explainNoAnswer(error, connection);
  const message = `ClickHouse answered ${error.type ?? "error"} (${error.code}): ${tidyClickHouseError(error.message)}`;
  return new SourceError(message, remedyFor(error, connection.username, query));
}

function explainNoAnswer(error: unknown, { url, tls }: ClickHouseConnection): SourceError {
  const name = `ClickHouse at ${url}`;
  const peer: Peer = { name, addressKey: "url", encrypted: url.startsWith("https:"), tls, ports: PORTS };
  if (error instanceof Error && "code" in error) return networkError(error, peer);
  // With no code, the error is the body of an answer.
  const body = messageOf(error);
  if (body.includes("is for clickhouse-client program")) {
    const port = /use port (\d+) for HTTP/.exec(body)?.[1];
    return new PlainError(
      `${url} is the port of ClickHouse's native protocol, and Rowtrace speaks HTTP.`,
      `Put its HTTP port in the connection's \`url\`. ${port ? `The server says that this is ${port}.` : PORTS}`,
    );
  }
  if (!peer.encrypted && saysItWantsTls(body)) return networkError(error, peer, "wants-tls");
  return new SourceError(
    `${name} did not answer, or something else answered in its place: ${body.replace(/\s+/g, " ").trim().slice(0, 200)}.`,
    `Check that it is up and that the connection's \`url\` is its HTTP address. ${PORTS}`,
  );
}

function remedyFor({ code, message }: ClickHouseError, username: string, query: string): string {
  if (LOGIN_REFUSED.has(code)) return "Check the ClickHouse connection's `username` and `password`.";
  if (code === "195") return "Allow Rowtrace's ClickHouse user to connect from this machine's address.";
  if (TOO_HEAVY.has(code)) return "Investigate a shorter window, or raise the limits of Rowtrace's ClickHouse user.";
  const grant = grantAskedFor(message, username);
  if (grant) return `Run ${grant}.`;
  // merge() does not say which log it missed, nor whether that one is denied or switched off.
  const logs = distinct([...query.matchAll(/merge\('system', '\^(\w+)/g)].map(([, log]) => log ?? ""));
  if (code === "636" && logs.length > 0) {
    const grants = listed(logs.map((log) => grantLine("SELECT", `system.${log}*`, username)));
    return `Run ${grants}, and check that the server's config turns ${agree(logs.length, "that log", "those logs")} on.`;
  }
  if (code === "701" || code === "170") return "Set the connection's `cluster` to a name from system.clusters.";
  if (code === "279" || code === "210") return "Bring the node that does not answer back, then run again.";
  return "Run the recorded SQL by hand to see the whole error.";
}
