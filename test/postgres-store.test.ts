import net from "node:net";
import { inspect } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { LOOPBACK } from "@/lab/services/ports";
import { parseConfig } from "@/lib/config/load";
import { storeAddress } from "@/lib/config/store-schema";
import { startRun } from "@/lib/runs/verbs/start";
import { newRoom } from "@/lib/service/context.fixture";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { openStore, type Store } from "@/lib/store/store";
import { startPostgres, type DatabaseServer } from "./support/database-servers";
import { listen, refusingAddress } from "./support/listener";

const PASSWORD = "PLANTED-4e1b";
let server: DatabaseServer;

beforeAll(async () => {
  server = await startPostgres();
  for (const name of ["rowtrace", "bare", "guest", "lodger", "standby"]) {
    await server.sql(`CREATE USER ${name} PASSWORD '${PASSWORD}'`);
  }
  await server.sql(`
    CREATE SCHEMA AUTHORIZATION rowtrace;
    CREATE SCHEMA AUTHORIZATION standby; ALTER USER standby SET default_transaction_read_only = on;
    CREATE SCHEMA AUTHORIZATION lodger; CREATE TABLE lodger.migrations (version int);
    GRANT USAGE ON SCHEMA rowtrace TO guest; ALTER USER guest SET search_path = rowtrace`);
  await server.sql("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
  await server.sql("REVOKE CONNECT ON DATABASE postgres FROM PUBLIC");
});

afterAll(() => server.stop());

interface Changes {
  login?: string;
  host?: string;
  path?: string;
  tls?: object;
}

async function open({ login = `rowtrace:${PASSWORD}`, host, path = "shop", tls }: Changes = {}): Promise<Store> {
  const url = `postgres://${login}@${host ?? `${LOOPBACK}:${server.connection.port}`}/${path}`;
  const config = parseConfig(
    JSON.stringify({ connections: {}, pipelines: {}, store: { url, tls } }),
    "rowtrace.yaml",
    {},
  );
  const store = await openStore(storeAddress(config.store, {}) ?? expect.unreachable());
  onTestFinished(() => store.close());
  return store;
}

async function refusal(changes: Changes): Promise<string> {
  const error = await open(changes).then(
    () => expect.unreachable(),
    (thrown: unknown) => thrown,
  );
  expect(inspect(error)).not.toContain("PLANTED");
  return String(error);
}

test.each<[string, Changes, RegExp]>([
  ["a wrong password", { login: "rowtrace:PLANTED-wrong" }, /password authentication failed.*password in store\.url/],
  ["no password", { login: "rowtrace" }, /Give the password in store\.url/],
  ["a missing database", { path: "none" }, /does not exist.*CREATE DATABASE "none" OWNER "rowtrace";/],
  ["no right to connect", { path: "postgres" }, /GRANT CONNECT ON DATABASE "postgres" TO "rowtrace";/],
  ["a read-only server", { login: `standby:${PASSWORD}` }, /read-only.*at the primary/],
  ["another program's tables", { login: `lodger:${PASSWORD}` }, /not Rowtrace's, such as migrations/],
  ["a narrow encoding", { path: "latin" }, /is in LATIN1.*ENCODING 'UTF8'/],
  ["an unknown authority", { path: "shop?sslmode=require" }, /self-signed certificate.*store\.tls\.ca/],
])("%s is explained", async (_case, changes, explanation) => {
  expect(await refusal(changes)).toMatch(explanation);
});

test("a wrong port is explained", async () => {
  expect(await refusal({ host: await refusingAddress() })).toMatch(/ECONNREFUSED.*the port in store\.url/);
});

test("a server whose answer the driver cannot parse is explained", async () => {
  const unknownSignInMethod = Buffer.from("R\0\0\0\x08junk");
  const { address } = await listen(net.createServer((socket) => socket.resume().write(unknownSignInMethod)));
  expect(await refusal({ host: address })).toMatch(/not PostgreSQL's.*the port in store\.url/);
});

test("a missing privilege is explained, with a statement that mends it", async () => {
  await open();
  for (const user of ["bare", "guest"]) {
    const login = `${user}:${PASSWORD}`;
    const [, fix = ""] = /permission denied.*run: (.*;)/.exec(await refusal({ login })) ?? [];
    await server.sql(fix.replace("OWNER", "rowtrace"));
    expect(await (await open({ login })).audit.list({ limit: 1 })).toEqual([]);
  }
});

test("TLS trusts a private authority, and checks the server's name", async () => {
  const ca = server.certificate;
  expect(await refusal({ tls: { ca } })).toMatch(/altnames.*store\.tls\.servername/);
  const stores = [
    await open({ tls: { ca, servername: "localhost" } }),
    await open({ host: `localhost:${server.connection.port}`, path: `shop?sslrootcert=${ca}` }),
  ];
  expect(stores.map(({ location }) => location).join()).not.toContain(PASSWORD);
  expect(await server.sql("SELECT count(*) FROM pg_stat_ssl WHERE ssl")).toEqual(["2"]);
});

test("a restart of the database fails the calls made meanwhile, and loses no run that ends meanwhile", async () => {
  const store = await open();
  const storing = vi.spyOn(store.runs, "finish");
  let finish = (): void => undefined;
  const allowed = new Promise<void>((resolve) => (finish = resolve));
  let investigating = false;
  const { done } = await startRun(
    {
      ...(await newRoom()),
      store,
      investigate: async ({ id }) => {
        investigating = true;
        await allowed;
        return sampleSnapshot({ id });
      },
    },
    { pipeline: "orders", last: "1h" },
  );
  await expect.poll(() => investigating, { timeout: 30_000 }).toBe(true);

  await server.restart(async () => {
    finish();
    await expect(store.runs.list({ limit: 1 })).rejects.toMatchObject({ name: "StoreError", mayPass: true });
    await expect.poll(() => storing.mock.settledResults[0]?.type, { timeout: 30_000 }).toBe("rejected");
  });

  expect(await done).toMatchObject({ status: "finished" });
  expect(await store.runs.list({ limit: 1 })).toMatchObject([{ status: "finished" }]);
});
