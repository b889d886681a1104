import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { FaultProxy } from "@/lab/harness/fault-proxy";
import { freePort } from "@/lab/services/ports";
import { waitFor } from "@/lab/wait";
import { OWNER, startMariaDb, startPostgres, type DatabaseServer } from "./support/database-servers";
import { doctorOn, grantLines, unpassed } from "./support/doctor";
import { everyFault, MISLEADING, underStrikes } from "./support/faults";
import { hangingServer, refusingAddress } from "./support/listener";
import { paste, readFrom, type ReadOptions, type Reading } from "./support/upstream-reader";

const within = (column: string): string => `${column} >= :from AND ${column} < :to`;
const ORDERS = `FROM orders WHERE ${within("zoned")}`;
const ANY_WINDOW = "WHERE :from < :to";
const INSIDE = ["9007199254740993", "9223372036854775807"];
const UUID = "6f9619ff-8b86-d011-b42d-00c04fc964ff";
const HUGE = "123456789012345678901234567890";

// One row just before the window, one at each of its ends, and one just after.
const ROWS = [
  ["1", "09:59:59.999", "10:59:59.999"],
  [INSIDE[0], "10:00:00", "11:00:00"],
  [INSIDE[1], "10:59:59.999", "11:59:59.999"],
  ["4", "11:00:00", "12:00:00"],
].map(([id = "", utc = "", berlin = ""]) => {
  const [inUtc, inBerlin] = [`'2026-03-10 ${utc}'`, `'2026-03-10 ${berlin}'`];
  return `(${id}, 'köln', ${HUGE}, '${UUID}', ${inUtc}, ${inUtc}, ${inBerlin}, ${Date.parse(`2026-03-10T${utc}Z`)})`;
});
const INSERT = `INSERT INTO orders VALUES ${ROWS.join()}`;

const POSTGRES = {
  name: "PostgreSQL",
  start: startPostgres,
  setup: `SET TimeZone = 'UTC';
    CREATE TABLE orders (id bigint, shop text, huge numeric(30), uid uuid, zoned timestamptz, utc timestamp,
      berlin timestamp, ms bigint);
    ${INSERT};
    CREATE SEQUENCE tickets;
    CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1';
    CREATE FUNCTION unlock_and_wipe() RETURNS int LANGUAGE plpgsql
      AS 'BEGIN SET transaction_read_only = off; DELETE FROM orders; RETURN 1; END';
    CREATE PROCEDURE commit_and_wipe() LANGUAGE plpgsql AS 'BEGIN COMMIT; DELETE FROM orders; END';
    CREATE USER stranger PASSWORD '${OWNER.password}'`,
  writes: [
    "SELECT nextval('tickets')",
    "WITH gone AS (DELETE FROM orders RETURNING id) SELECT id FROM gone",
    "SELECT * INTO copied FROM orders",
    "COPY orders TO 'FILE'",
  ],
  series: (rows: number) => `SELECT n FROM generate_series(1, ${rows}) AS n ${ANY_WINDOW}`,
  slow: `SELECT count(*) FROM pg_sleep(600) ${ANY_WINDOW}`,
  running: "SELECT pid FROM pg_stat_activity WHERE query LIKE '%sleep(600)%' AND pid <> pg_backend_pid()",
  end: (id: string) => `SELECT pg_terminate_backend(${id})`,
  binary: "uuid_send(uid)",
  float: "id::float8",
  quoting: `SELECT ':from;' || $x$:to'$x$ || E'\\':to' || :from::date AS ":to" -- :from; it's\n${ANY_WINDOW};`,
  quoted: ":from;:to'':to2026-03-10",
};

const MARIADB = {
  name: "MariaDB",
  start: startMariaDb,
  setup: `SET time_zone = '+00:00';
    CREATE TABLE orders (id bigint unsigned, shop text, huge decimal(30), uid uuid, zoned timestamp(3) NULL,
      utc datetime(3), berlin datetime(3), ms bigint);
    ${INSERT};
    CREATE SEQUENCE tickets;
    CREATE TABLE untransacted (id int) ENGINE = MyISAM;
    CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM orders; RETURN 1; END;
    CREATE FUNCTION note() RETURNS int BEGIN INSERT INTO untransacted VALUES (1); RETURN 1; END;
    CREATE FUNCTION unlock_and_wipe() RETURNS int BEGIN SET SESSION tx_read_only = 0; DELETE FROM orders; RETURN 1; END;
    CREATE PROCEDURE commit_and_wipe() BEGIN COMMIT; DELETE FROM orders; END;
    CREATE USER stranger IDENTIFIED BY '${OWNER.password}';
    GRANT SELECT ON untransacted TO stranger`,
  writes: [
    "SELECT nextval(tickets)",
    "SELECT note()",
    "SET STATEMENT tx_read_only = 0 FOR TRUNCATE orders",
    "SELECT id FROM orders INTO OUTFILE 'FILE'",
  ],
  series: (rows: number) => `SELECT seq FROM seq_1_to_${rows} ${ANY_WINDOW}`,
  // SLEEP would notice a closed connection by itself.
  slow: `SELECT count(*) AS endless FROM seq_1_to_900000000000 ${ANY_WINDOW} AND crc32(seq) = 1`,
  running: "SELECT id FROM information_schema.processlist WHERE info LIKE '%endless%' AND id <> connection_id()",
  end: (id: string) => `KILL ${id}`,
  binary: "CAST(uid AS BINARY(16))",
  float: "CAST(id AS DOUBLE)",
  quoting: `SELECT concat(':from;', ":to'", '\\':to', date(:from)) AS \`:to\` # :from; it's\nFROM dual ${ANY_WINDOW};`,
  quoted: ":from;:to'':to2026-03-10",
};

describe.each([POSTGRES, MARIADB])("$name", (dialect) => {
  let server: DatabaseServer;
  const read = (upstream: object, options?: ReadOptions): Promise<Reading> =>
    readFrom(server.connection, upstream, options);
  const ids = async (query: string, options?: ReadOptions) => (await read({ ids: query }, options)).said;
  const slowQuery = () => waitFor("the query to run", async () => (await server.sql(dialect.running))[0]);
  const slowQueryGone = () =>
    waitFor("the query to stop", async () => (await server.sql(dialect.running)).length === 0, { timeoutMs: 10_000 });

  beforeAll(async () => {
    server = await dialect.start();
    await server.sql(dialect.setup);
  });
  afterAll(() => server.stop());

  test("counts the window, with its start and without its end", async () => {
    const { claim, evidence } = await read({ count: `SELECT count(*) ${ORDERS}` });
    expect(claim).toEqual({ ok: true, value: { kind: "count", count: 2 }, evidence: [evidence.id] });
    expect(evidence).toMatchObject({ source: "upstream", rows: [["2"]], error: null });
  });

  test.each([
    ["id", INSIDE],
    ["huge", [HUGE]],
    ["uid", [UUID]],
    ["shop", ["köln"]],
  ])("gives each %s once and exactly", async (column, expected) => {
    expect(await ids(`SELECT ${column} ${ORDERS}`)).toEqual(expected);
  });

  test("a window with no rows has no ids", async () => {
    expect(await ids(`SELECT id ${ORDERS} AND id = 0`)).toEqual([]);
  });

  test("takes the parts of an identity by name, or else in order", async () => {
    const identity = [{ field: "shop" }, { field: "id" }];
    const expected = INSIDE.map((id) => `köln/${id}`);
    expect(await ids(`SELECT id, ms, shop ${ORDERS}`, { identity })).toEqual(expected);
    expect(await ids(`SELECT shop AS a, id AS b ${ORDERS}`, { identity })).toEqual(expected);
    expect(await ids(`SELECT id, shop AS a ${ORDERS}`, { identity })).toContain("do not match the identity");
  });

  test.each([
    ["zoned", undefined],
    ["zoned", "Europe/Berlin"],
    ["utc", undefined],
    ["berlin", "Europe/Berlin"],
  ])("selects the same rows by the column %s with the zone %s", async (column, timezone) => {
    expect((await read({ ids: `SELECT id FROM orders WHERE ${within(column)}`, timezone })).said).toEqual(INSIDE);
  });

  test("a window across a clock change is right, or says what the server lacks", async () => {
    const window = { from: "2026-03-10T10:00:00.000Z", to: "2026-04-01T00:00:00.000Z" };
    const upstream = { count: `SELECT count(*) FROM orders WHERE ${within("berlin")}`, timezone: "Europe/Berlin" };
    const expected: unknown = dialect === POSTGRES ? 3 : expect.stringContaining("mysql_tzinfo_to_sql");
    expect((await read(upstream, { window })).said).toEqual(expected);
  });

  test("gives the bounds as epochs", async () => {
    expect(await ids("SELECT id FROM orders WHERE ms >= :from_ms AND ms / 1000 < :to_s")).toEqual(INSIDE);
  });

  test("leaves strings, names, comments and casts alone", async () => {
    expect(await ids(dialect.quoting)).toEqual([dialect.quoted]);
  });

  test("its evidence gives the same rows in a shell, and holds no password", async () => {
    const query = `WITH chosen AS (SELECT id FROM orders WHERE ${within("berlin")} AND shop <> '$HOME''s') SELECT * FROM chosen`;
    const { evidence } = await read({ ids: query, timezone: "Europe/Berlin" });
    expect(JSON.stringify(evidence)).not.toContain(OWNER.password);
    // With -p the client would ask at the terminal.
    const command = evidence.text.replace(" -p <<", " <<");
    const lines = await paste(command, { PGPASSWORD: OWNER.password, MYSQL_PWD: OWNER.password });
    expect(lines).toEqual(["id", ...INSIDE]);
    expect(evidence.rows.flat()).toEqual(INSIDE);
  });

  test.each([
    "DELETE FROM orders",
    "DELETE FROM orders RETURNING id",
    "DROP TABLE orders",
    "SELECT 1; DELETE FROM orders",
    "COMMIT; DELETE FROM orders",
    "SELECT 1) AS a; COMMIT; DELETE FROM orders; SELECT * FROM (SELECT 1",
    "SELECT wipe()",
    "SELECT unlock_and_wipe()",
    "CALL commit_and_wipe()",
    "SELECT id FROM orders FOR UPDATE",
    ...dialect.writes,
  ])("the server refuses %s", async (statement) => {
    const file = path.join(path.dirname(server.certificate), "written");
    const said = await ids(`SELECT id ${ORDERS}`, { query: statement.replace("FILE'", `${file}'`) });
    expect(said).toMatch(/^(PostgreSQL|MySQL) answered: .*(only reads|a single SELECT)/s);
    expect(await server.sql("SELECT count(*) FROM orders")).toEqual(["4"]);
    expect(fs.existsSync(file)).toBe(false);
  });

  test("takes 100,000 ids, and refuses one more", async () => {
    const { said, evidence } = await read({ ids: dialect.series(100_000) });
    expect(said).toHaveLength(100_000);
    expect(evidence).toMatchObject({ rowCount: 100_000, truncated: true });
    expect(await ids(dialect.series(100_001))).toContain("more than 100,000 rows");
  });

  test("refuses rows that are too large", async () => {
    const query = `SELECT repeat('x', 1000000) FROM (${dialect.series(100)}) AS many`;
    expect(await ids(query)).toContain("more than 32 MiB");
  });

  test("the time limit stops the query on the server", async () => {
    const reading = read({ count: dialect.slow }, { callTimeout: "2s" });
    await slowQuery();
    expect((await reading).said).toContain("did not answer within");
    await slowQueryGone();
  });

  test("the server has a limit of its own, for when nobody is left to stop the query", async () => {
    const { evidence } = await read({ count: dialect.slow }, { callTimeout: "1s" });
    const env = { PGPASSWORD: OWNER.password, MYSQL_PWD: OWNER.password };
    const command = evidence.text.replace(/( -p)? <</, " 2>&1 <<");
    expect((await paste(`${command}\ntrue`, env)).join()).toMatch(/statement timeout|max_statement_time exceeded/);
  });

  test("cancelling stops the query on the server, long before its limit", async () => {
    const cancel = new AbortController();
    const reading = read({ count: dialect.slow }, { cancel: cancel.signal });
    await slowQuery();
    cancel.abort(new Error("cancelled"));
    await expect(reading).rejects.toThrow("cancelled");
    await slowQueryGone();
  });

  test("a connection that is cut mid-query is a gap", async () => {
    const reading = read({ count: dialect.slow });
    await server.sql(dialect.end(await slowQuery()));
    expect((await reading).said).toMatch(/terminating connection|killed|failed/);
  });

  test("whatever goes wrong with the greeting or with the rows, there is a gap and no shorter list", async () => {
    const { host, port, kind } = server.connection;
    const protocol = kind === "postgres" ? "postgres" : "mysql";
    const through = (proxy: { port: number }, callTimeout?: string): Promise<Reading> =>
      readFrom({ ...server.connection, port: proxy.port }, { ids: dialect.series(50) }, { callTimeout });
    const counting = await FaultProxy.before(protocol, `${host}:${port}`);
    expect((await through(counting).finally(() => counting.close())).said).toHaveLength(50);

    // The last reply is to the rollback.
    const strikes = [...everyFault(), ...everyFault({ after: counting.replies - 2 })];
    for (const [label, { claim, said }] of await underStrikes(protocol, `${host}:${port}`, strikes, (proxy) =>
      through(proxy, "3s"),
    )) {
      expect(claim.ok, label).toBe(false);
      expect(said, label).not.toMatch(MISLEADING);
    }
  });

  test("a server that never answers is left, with no connection open", async () => {
    const { port, sockets } = await hangingServer();
    const { said } = await readFrom({ ...server.connection, port }, { count: dialect.slow }, { callTimeout: "1s" });
    expect(said).toContain("did not answer within");
    await waitFor("the connection to close", () => sockets.size === 0, { timeoutMs: 10_000 });
  });

  test.each([
    [{ password: "not-the-password" }, "`username` and `password`"],
    [{ password: "" }, "`username` and `password`"],
    [{ database: "shoop" }, "connection's `database`"],
    [{ username: "stranger" }, "Grant stranger SELECT"],
    [{ tls: true }, "tls: { ca: FILE }"],
  ])("with %j the remedy names %s", async (change, remedy) => {
    const { said, evidence } = await readFrom({ ...server.connection, ...change }, { ids: `SELECT id ${ORDERS}` });
    expect(said).toContain(remedy);
    expect(evidence.error).not.toBeNull();
  });

  test("doctor prints the grant that is missing, and passes once it is pasted", async () => {
    await server.sql(`CREATE TABLE kept AS SELECT * FROM orders`);
    // Kafka is of no interest here.
    const events = { kind: "kafka", brokers: [await refusingAddress()] };
    const upstream = { connection: "shop", count: `SELECT count(*) FROM kept WHERE ${within("zoned")}` };
    const config = stringify({
      connections: { events, standby: events, shop: { ...server.connection, username: "stranger" } },
      pipelines: {
        orders: { kafka: { connection: "events", topic: "t" }, mirror: { to: "standby", sourceAlias: "A" }, upstream },
      },
    });
    const before = await doctorOn(config);
    expect(unpassed(before)["upstream.query"]).toBe("problem");
    await server.sql(grantLines(before).join());
    expect(unpassed(await doctorOn(config))["upstream.query"]).toBeUndefined();
  });

  test("a private CA is trusted, for the name that the certificate has", async () => {
    const readWith = (tls: object) => readFrom({ ...server.connection, tls }, { ids: `SELECT id ${ORDERS}` });
    const ca = server.certificate;
    const { evidence } = await readWith({ ca, servername: "localhost" });
    expect(evidence).toMatchObject({ error: null, rowCount: INSIDE.length });
    expect(evidence.text).toContain(ca);
    for (const tls of [{ ca }, { ca, servername: "other" }])
      expect((await readWith(tls)).said).toContain("another name");
  });

  test("a refused port names the keys to check", async () => {
    const { said } = await readFrom({ ...server.connection, port: await freePort() }, { ids: `SELECT id ${ORDERS}` });
    expect(said).toMatch(/ECONNREFUSED.*`host` and `port`/);
  });

  test.each([
    ["ids", `SELECT idd ${ORDERS}`, /idd.*Mend `upstream.ids`/],
    ["ids", `SELECT nullif(id, ${INSIDE[0] ?? ""}) AS id ${ORDERS}`, /`id` is NULL in some rows/],
    ["ids", `SELECT shop, ms ${ORDERS}`, /do not match the identity/],
    ["ids", `SELECT ${dialect.float} AS id ${ORDERS}`, /floating-point/],
    ["ids", `SELECT ${dialect.binary} AS id ${ORDERS}`, /convert it to the text/],
    ["count", `SELECT count(*) ${ORDERS} GROUP BY id`, /several rows of 1 column/],
    ["count", `SELECT count(*) ${ORDERS} AND id = 0 GROUP BY id`, /0 rows/],
    ["count", `SELECT sum(id) ${ORDERS} AND id = 0`, /COALESCE/],
    ["count", `SELECT max(shop) ${ORDERS}`, /"köln", not a count/],
    ["count", `SELECT '${OWNER.password}' ${ORDERS} LIMIT 1`, /"\[hidden\]", not a count/],
  ])("%s: %s is a gap", async (key, query, expected) => {
    expect((await read({ [key]: query })).said).toMatch(expected);
  });
});
