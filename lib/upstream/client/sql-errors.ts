import { messageOf, PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { networkError } from "@/lib/core/net/tls";
import type { SqlUpstream } from "@/lib/model/pipeline";
import type { Refusal, SqlDriver } from "./sql-driver";

function remedyFor(refusal: Refusal, { gives, connection }: SqlUpstream): string {
  switch (refusal) {
    case "sign-in":
      return "Check the upstream connection's `username` and `password`, that the user may connect from this host, and whether the server requires `tls: true`.";
    case "database":
      return "Check the upstream connection's `database`, and that the user has access to it.";
    case "privilege":
      return `Grant ${connection.username} SELECT on what \`upstream.${gives}\` reads.`;
    case "write":
      return `Rowtrace only reads. Take whatever writes or locks rows out of \`upstream.${gives}\`.`;
    case "stopped":
      return "Index the column that the window is compared with, or investigate a shorter window.";
    case "zone":
      return "The server needs its time zone tables for this window: load them with `mysql_tzinfo_to_sql`, or investigate each side of the clock change apart. For a TIMESTAMP column, remove `upstream.timezone`.";
    case "query":
      return `Mend \`upstream.${gives}\`. It must be a single SELECT, and runs as a subquery.`;
    case "other":
      return "Paste the command in the evidence to try the query by hand, and look at the server's log.";
  }
}

export function explainSqlError(error: unknown, driver: SqlDriver, source: SqlUpstream, address: string): SourceError {
  if (error instanceof SourceError) return error;
  // A driver that reads past the end of an answer says so in words that mean nothing to an operator.
  const message = error instanceof RangeError ? "the answer is not its protocol" : messageOf(error).replace(/\.$/, "");
  const refusal = driver.refusalOf(error);
  if (refusal) return new SourceError(`${driver.name} answered: ${message}.`, remedyFor(refusal, source));
  const { tls: encrypted, tlsSettings: tls } = source.connection;
  const known = networkError(error, { name: `${driver.name} at ${address}`, addressKey: "host", encrypted, tls });
  // These servers speak first, in plain text, so a closed connection says nothing of TLS.
  if (known.fault !== "other" && known.fault !== "closed") return known;
  return new PlainError(
    `The connection to ${driver.name} at ${address} failed: ${message}.`,
    "Check that the server is up, and the upstream connection's `kind`, `host` and `port`.",
  );
}
