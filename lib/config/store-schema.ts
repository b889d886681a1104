import { z } from "zod";
import { attempt, InputError } from "@/lib/input/errors";
import type { SqlConnection, StoreAddress, TlsSettings } from "@/lib/model/connections";
import { ConfigError } from "./mistake";
import { tls } from "./tls-schema";
import { parsed, secret, section } from "./values";
import type { Environment } from "./variables";

const STORE_URL = "postgres://rowtrace:PASSWORD@db.example.com:5432/rowtrace";
const ENCODE = "In a user or a password, write @ as %40, / as %2F, # as %23, ? as %3F and % as %25.";
const TLS_KEYS: Record<string, string> = {
  sslrootcert: "ca",
  sslcert: "cert",
  sslkey: "key",
  sslpassword: "passphrase",
};
const OPTIONS = ["sslmode", ...Object.keys(TLS_KEYS)];

/** An address as libpq takes it. No message repeats a part of it, since a password can end up in any of them. */
export function parseStoreUrl(typed: string): SqlConnection {
  if (!/^postgres(ql)?:\/\//i.test(typed)) throw new InputError(`This must be a PostgreSQL address: ${STORE_URL}`);
  const url = URL.parse(typed);
  if (!url || url.hash || (url.pathname + url.search).includes("@") || !/^([\w.-]+|\[.+\])$/.test(url.hostname)) {
    throw new InputError(`This is not an address with one host, such as ${STORE_URL}. ${ENCODE}`);
  }
  const [username = "", password = "", database = ""] = [url.username, url.password, url.pathname.slice(1)].map(
    decoded,
  );
  if (!username || !database) throw new InputError(`This must name a user and a database: ${STORE_URL}`);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return { host, port: Number(url.port || 5432), database, username, password, tls: tlsIn(url.searchParams) };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new InputError(`This has a broken % code. ${ENCODE}`);
  }
}

function tlsIn(options: URLSearchParams): TlsSettings | null {
  if ([...options.keys()].some((name) => !OPTIONS.includes(name))) {
    throw new InputError(`This has an option that Rowtrace does not take. After the ? it takes ${OPTIONS.join(", ")}.`);
  }
  const mode = options.get("sslmode");
  if (mode === "disable" || options.size === 0) return null;
  if (mode !== null && !["require", "verify-ca", "verify-full"].includes(mode)) {
    throw new InputError("Rowtrace verifies the server or does not encrypt. Write sslmode=verify-full, or disable.");
  }
  if (options.get("sslrootcert") === "system") options.delete("sslrootcert");
  const given = Object.entries(TLS_KEYS).filter(([option]) => options.has(option));
  const read = tls.safeParse(Object.fromEntries(given.map(([option, key]) => [key, options.get(option)])));
  const [issue] = read.error?.issues ?? [];
  if (!issue) return read.data ?? null;
  throw new InputError(
    `${OPTIONS.find((option) => TLS_KEYS[option] === issue.path[0]) ?? "sslmode"}: ${issue.message}`,
  );
}

const VARIABLE = "ROWTRACE_STORE_URL";
const EXAMPLE = `url: "${STORE_URL}"`;

const url = parsed(parseStoreUrl, EXAMPLE);

export const store = section(`store: { ${EXAMPLE} }`, { url: url.optional(), password: secret.optional(), tls });
export type StoreEntry = z.output<typeof store>;

/**
 * Null for SQLite. The variable takes the place of `url` alone, so that setting it never drops the config's TLS.
 * What an address says of its password and its certificates gives way to the keys that are there for them.
 */
export function storeAddress(entry: StoreEntry | undefined, env: Environment): StoreAddress | null {
  const variable = env[VARIABLE]?.trim();
  const address = variable ? attempt(() => parseStoreUrl(variable)) : entry?.url;
  if (address instanceof InputError) throw new ConfigError(`${VARIABLE}: ${address.message}`);
  if (!address) {
    // SQLite in its place would give each replica a state of its own, and nobody would be told.
    if (entry) throw new ConfigError(`store: This has no address. Add ${EXAMPLE}, or set ${VARIABLE}.`);
    return null;
  }
  return {
    ...address,
    password: entry?.password || address.password,
    tls: entry?.tls ?? address.tls,
    setting: variable ? VARIABLE : "store.url",
  };
}
