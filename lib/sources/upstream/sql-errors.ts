import type { SqlUpstream } from "@/lib/model/pipeline";
import { messageOf, PlainError, SourceError } from "../source-error";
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
  const message = messageOf(error).replace(/\.$/, "");
  const refusal = driver.refusalOf(error);
  if (refusal) return new SourceError(`${driver.name} answered: ${message}.`, remedyFor(refusal, source));
  return new PlainError(
    `The connection to ${driver.name} at ${address} failed: ${message}.`,
    /certificate|SSL|TLS|secure connection/i.test(message)
      ? "Check that the server offers TLS with a certificate for the name in `host`. For a private authority, name its certificate file in NODE_EXTRA_CA_CERTS."
      : "Check that the server is up, and the upstream connection's `kind`, `host` and `port`.",
  );
}
