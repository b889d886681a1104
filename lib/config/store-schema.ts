import { z } from "zod";
import { InputError } from "@/lib/input/errors";
import type { StoreAddress } from "@/lib/model/connections";
import { ConfigError } from "./mistake";
import { parseStoreUrl, STORE_URL } from "./store-url";
import { tls } from "./tls-schema";
import { secret, section, text } from "./values";
import type { Environment } from "./variables";

const VARIABLE = "ROWTRACE_STORE_URL";
const EXAMPLE = `url: "${STORE_URL}"`;

const url = text(EXAMPLE).transform((typed, ctx) => {
  try {
    return parseStoreUrl(typed);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    ctx.addIssue(error.message);
    return z.NEVER;
  }
});

export const store = section(`store: { ${EXAMPLE} }`, { url: url.optional(), password: secret.optional(), tls });
export type StoreEntry = z.output<typeof store>;

/**
 * Null for SQLite. The variable takes the place of `url` alone, so that setting it never drops the config's TLS.
 * What an address says of its password and its certificates gives way to the keys that are there for them.
 */
export function storeAddress(entry: StoreEntry | undefined, env: Environment): StoreAddress | null {
  const variable = env[VARIABLE]?.trim();
  const parsed = variable ? url.safeParse(variable) : null;
  if (parsed?.error) throw new ConfigError(`${VARIABLE}: ${parsed.error.issues[0]?.message ?? ""}`);
  const address = parsed?.data ?? entry?.url;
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
