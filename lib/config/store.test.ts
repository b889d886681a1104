import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadStoreEntry, parseConfig } from "./load";
import { storeAddress } from "./store-schema";
import type { Environment } from "./variables";

const addressOf = (store: string, env: Environment = {}) =>
  storeAddress(parseConfig(`connections: {}\npipelines: {}\n${store}`, "rowtrace.yaml", env).store, env);

test("an address is read as libpq would", () => {
  expect(addressOf('store: { url: "postgresql://r%C3%B6w:p%40ss%2F@[::1]/my%20db?sslmode=require" }')).toMatchObject({
    host: "::1",
    port: 5432,
    database: "my db",
    username: "röw",
    password: "p@ss/",
    tls: { ca: null },
    setting: "store.url",
  });
  expect(addressOf("", { ROWTRACE_STORE_URL: "" })).toBeNull();
  expect(addressOf("", { ROWTRACE_STORE_URL: "postgres://u@h:1/d\n" })).toMatchObject({ database: "d", tls: null });
});

test("the variable replaces the url, and the password and TLS of the config stay", () => {
  const store = 'store: { url: "postgres://a@old/a", password: "p/#", tls: true }';
  expect(addressOf(store, { ROWTRACE_STORE_URL: "postgres://b@new/b" })).toMatchObject({
    host: "new",
    password: "p/#",
    tls: { ca: null },
    setting: "ROWTRACE_STORE_URL",
  });
  expect(() => addressOf("store: { tls: true }")).toThrow("This has no address");
});

test.each([
  ["mysql://u:PLANTED@h/d", "must be a PostgreSQL address"],
  ["postgres://u:12/PLANTED@h/d", "/ as %2F"],
  ["postgres://u:12#PLANTED@h/d", "# as %23"],
  ["postgres://u:12?PLANTED@h/d", "? as %3F"],
  ["postgres://u:PLANTED%@h/d", "broken % code"],
  ["postgres://u:PLANTED@a,b/d", "one host"],
  ["postgres://u:PLANTED@h", "a user and a database"],
  ["postgres://u@h/d?password=PLANTED", "it takes sslmode, sslrootcert"],
  ["postgres://u:PLANTED@h/d?sslmode=prefer", "sslmode=verify-full"],
  ["postgres://u:PLANTED@h/d?sslrootcert=/missing.pem", "sslrootcert: "],
])("%s is refused without being repeated", (url, fix) => {
  for (const read of [() => addressOf(`store: { url: "${url}" }`), () => addressOf("", { ROWTRACE_STORE_URL: url })]) {
    expect(read).toThrow(fix);
    expect(read).not.toThrow("PLANTED");
  }
});

test("the store is read alone from a config whose other parts cannot be", async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-config-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true });
  });
  const read = (text: string) => {
    fs.writeFileSync(path.join(folder, "rowtrace.yaml"), text);
    return loadStoreEntry(path.join(folder, "rowtrace.yaml"), { DB: "postgres://u@h/d" });
  };
  expect(await read('connections: { a: { password: "${UNSET}" } }\nstore: { url: "${DB}" }')).toHaveProperty(
    "url.host",
    "h",
  );
  expect(await read("pipelines: [\n# store: { url: x }")).toBeUndefined();
  await expect(read('store: { url: "${UNSET}" }')).rejects.toThrow("store.url: The environment variable UNSET");
  await expect(read("store: { urll: x }")).rejects.toThrow('Did you mean "url"?');
  await expect(read('store: { url: "${DB}" }\npipelines: [')).rejects.toThrow("rowtrace.yaml:2");
});
