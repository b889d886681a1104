import type { StoreAddress } from "@/lib/model/connections";
import { StoreError } from "../errors";

export const serverOf = ({ host, port }: StoreAddress): string => `${host.includes(":") ? `[${host}]` : host}:${port}`;

const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A serialization failure and a deadlock. */
const COLLISIONS = ["40001", "40P01"];

interface Failure {
  message: string;
  /** A SQLSTATE where `severity` is set, and otherwise Node's code. */
  code?: string;
  severity?: string;
}

/** A `StoreError` for whatever an operator can mend. A fault in a statement is Rowtrace's own, and stays as it is. */
export function explainFailure(error: unknown, address: StoreAddress): unknown {
  if (!(error instanceof Error)) return error;
  const failure: Failure = error;
  const advice = failure.severity ? adviceOnAnswer(failure, address) : adviceOnSilence(failure, address);
  if (!advice) return error;
  // Where every address of a name refuses, Node's error has a code and no message.
  const said = (failure.message || (failure.code ?? "")).replace(/\.$/, "");
  const what = failure.severity ? "answered" : "cannot be reached";
  return new StoreError(
    `The store, PostgreSQL at ${serverOf(address)}, ${what}: ${said}. ${advice.fix}`,
    advice.mayPass,
    COLLISIONS.includes(failure.code ?? ""),
  );
}

interface Advice {
  fix: string;
  mayPass?: boolean;
}

const NEEDS_TLS = "add ?sslmode=verify-full to the address";

function adviceOnAnswer({ code = "", message }: Failure, { setting, database, username }: StoreAddress): Advice | null {
  const user = identifier(username);
  if (code === "28P01") return { fix: `Check the user and the password in ${setting}, or store.password.` };
  if (code.startsWith("28")) {
    return { fix: `Check the user in ${setting}, and that pg_hba.conf lets it in. If that takes TLS, ${NEEDS_TLS}.` };
  }
  if (code === "3D000") {
    return { fix: `Check the name in ${setting}, or run: CREATE DATABASE ${identifier(database)} OWNER ${user};` };
  }
  if (code === "42501" && message.includes("for database")) {
    return { fix: `Run: GRANT CONNECT ON DATABASE ${identifier(database)} TO ${user};` };
  }
  if (code === "3F000" || (code === "42501" && message.includes("for schema"))) {
    return { fix: `Give Rowtrace a schema of its own. In that database, run: CREATE SCHEMA AUTHORIZATION ${user};` };
  }
  if (code === "42501") {
    return {
      fix: `${user} must own Rowtrace's tables. Put their owner in ${setting}, or with the owner's name, run: GRANT OWNER TO ${user};`,
    };
  }
  if (code === "25006")
    return { fix: `This is a standby, or read-only. Point ${setting} at the primary.`, mayPass: true };
  if (code === "55P03" || code === "57014" || code === "25P03" || code.startsWith("40")) {
    return { fix: "Try again. If it lasts, look in pg_stat_activity for what holds it up.", mayPass: true };
  }
  if (code.startsWith("53")) return { fix: "Give it more of what it has run out of.", mayPass: true };
  if (/^(08|57|58)/.test(code)) return { fix: "Try again once it is up. Its log says more.", mayPass: true };
  return null;
}

function adviceOnSilence({ code = "", message }: Failure, { setting }: StoreAddress): Advice {
  if (message.startsWith("SASL:")) return { fix: `Give the password in ${setting}, or as store.password.` };
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return { fix: `Use a name from its certificate in ${setting}, or give that name as store.tls.servername.` };
  }
  if (code === "CERT_HAS_EXPIRED") return { fix: "Renew its certificate, or check this machine's clock." };
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return { fix: "Name the authority that signed its certificate: store.tls.ca, or sslrootcert=FILE in the address." };
  }
  if (/^ERR_(SSL|OSSL)/.test(code)) return { fix: "Check the client certificate and its key, under store.tls." };
  if (message.includes("does not support SSL")) {
    return { fix: "Turn ssl on in the server, or take store.tls and the address's sslmode out." };
  }
  return { fix: `Check that it is up, and the host and the port in ${setting}.`, mayPass: true };
}
