import { execFile, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { createConnection } from "mysql2/promise";
import { Client } from "pg";
import { freePort, LOOPBACK } from "@/lab/services/ports";
import { succeeds, waitFor } from "@/lab/wait";

const execute = promisify(execFile);

/** The user that Rowtrace is given. It may do anything, so only Rowtrace's own care keeps it from writing. */
export const OWNER = { username: "owner", password: "tr0ub4dor-horse" };
const DATABASE = "shop";
// Neither server runs as root. This is the user and the group "nobody".
const ACCOUNT = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : null;
// Not UTC, so that a query which leans on the server's zone gets the wrong rows.
const ENV = { ...process.env, TZ: "Asia/Tokyo", LC_ALL: "C" };

export interface DatabaseServer {
  /** Its entry under `connections`. */
  connection: { kind: string; host: string; port: number; database: string; username: string; password: string };
  /** Runs statements with every privilege. A single SELECT gives its first column. */
  sql: (statements: string) => Promise<string[]>;
  /** The file of its self-signed certificate, which is for "localhost" only. */
  certificate: string;
  /** Stops the server for as long as `meanwhile` takes. */
  restart: (meanwhile: () => Promise<void>) => Promise<void>;
  stop: () => Promise<void>;
}

interface Recipe {
  kind: string;
  /** Fills the folder, and gives the command that serves from it. */
  prepare: (folder: string, port: number) => Promise<[string, ...string[]]>;
  stopSignal: NodeJS.Signals;
  sql: (port: number, statements: string) => Promise<string[]>;
}

/** Debian keeps servers off an ordinary user's PATH. */
function program(name: string): string {
  const versions = fs.existsSync("/usr/lib/postgresql") ? fs.readdirSync("/usr/lib/postgresql") : [];
  const folders = [
    ...versions.sort((a, b) => Number(b) - Number(a)).map((version) => `/usr/lib/postgresql/${version}/bin`),
    ...(process.env.PATH ?? "").split(path.delimiter),
    "/usr/sbin",
  ];
  const found = folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
  if (!found) throw new Error(`${name} is not installed. \`npm test\` installs it, or says how to.`);
  return found;
}

async function runIn(folder: string, name: string, ...args: string[]): Promise<void> {
  await execute(program(name), args, { ...ACCOUNT, cwd: folder, env: ENV });
}

async function start({ kind, prepare, stopSignal, sql }: Recipe): Promise<DatabaseServer> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `rowtrace-${kind}-`));
  if (ACCOUNT) fs.chownSync(folder, ACCOUNT.uid, ACCOUNT.gid);
  let end = (): Promise<unknown> => Promise.resolve();
  const stop = async (): Promise<void> => {
    await end();
    fs.rmSync(folder, { recursive: true, force: true });
  };
  try {
    const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
    const key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem"];
    await runIn(folder, "openssl", "req", "-x509", ...key, ...subject, "-out", "cert.pem");
    const port = await freePort();
    const [name, ...args] = await prepare(folder, port);
    const serve = async (): Promise<void> => {
      const server = spawn(program(name), args, {
        ...ACCOUNT,
        cwd: folder,
        env: ENV,
        stdio: ["ignore", "ignore", "pipe"],
      });
      let log = "";
      server.stderr.setEncoding("utf8").on("data", (text: string) => (log += text));
      const exited = new Promise((resolve) => server.once("exit", resolve));
      end = () => {
        server.kill(stopSignal);
        return exited;
      };
      await waitFor(`${name} to answer`, () => {
        if (server.exitCode !== null) throw new Error(`${name} did not start:\n${log}`);
        return succeeds(sql(port, "SELECT 1"));
      });
    };
    await serve();
    return {
      connection: { kind, host: LOOPBACK, port, database: DATABASE, ...OWNER },
      sql: (statements) => sql(port, statements),
      certificate: path.join(folder, "cert.pem"),
      async restart(meanwhile) {
        await end();
        await meanwhile().finally(serve);
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

const firstColumn = (rows: unknown): string[] =>
  Array.isArray(rows) ? rows.filter(Array.isArray).map((row) => String(row[0])) : [];

async function onPostgres(port: number, text: string): Promise<string[]> {
  const client = new Client({
    host: LOOPBACK,
    port,
    database: DATABASE,
    user: OWNER.username,
    password: OWNER.password,
  });
  await client.connect();
  try {
    return firstColumn((await client.query({ text, rowMode: "array" })).rows);
  } finally {
    await client.end();
  }
}

export function startPostgres(): Promise<DatabaseServer> {
  return start({
    kind: "postgres",
    async prepare(folder, port) {
      fs.writeFileSync(path.join(folder, "password"), OWNER.password);
      const access = ["-U", OWNER.username, "--pwfile=password", "--auth=scram-sha-256"];
      await runIn(folder, "initdb", "-D", "data", "-E", "UTF8", "--no-sync", ...access);
      const single = { ...ACCOUNT, cwd: folder, env: ENV };
      const creating = execute(program("postgres"), ["--single", "-F", "-D", "data", "postgres"], single);
      creating.child.stdin?.end(`CREATE DATABASE ${DATABASE}\n`);
      await creating;
      const tls = ["--ssl=on", `--ssl_cert_file=${folder}/cert.pem`, `--ssl_key_file=${folder}/key.pem`];
      return ["postgres", "-D", "data", "-F", "-h", LOOPBACK, "-p", String(port), "-k", "", ...tls];
    },
    // SIGTERM would wait for every client to leave.
    stopSignal: "SIGINT",
    sql: onPostgres,
  });
}

export function startMariaDb(): Promise<DatabaseServer> {
  return start({
    kind: "mysql",
    async prepare(folder, port) {
      const storage = ["--no-defaults", `--datadir=${folder}/data`, "--innodb-log-file-size=8M", "--skip-name-resolve"];
      await runIn(folder, "mariadb-install-db", ...storage, "--skip-test-db");
      const setup = [
        `CREATE DATABASE ${DATABASE} CHARACTER SET utf8mb4;`,
        `GRANT ALL ON *.* TO ${OWNER.username}@'%' IDENTIFIED BY '${OWNER.password}' WITH GRANT OPTION;`,
      ];
      fs.writeFileSync(path.join(folder, "setup.sql"), setup.join("\n"));
      const address = [`--bind-address=${LOOPBACK}`, `--port=${port}`, `--socket=${folder}/socket`];
      const tls = [`--ssl-cert=${folder}/cert.pem`, `--ssl-key=${folder}/key.pem`];
      return ["mariadbd", ...storage, ...address, ...tls, `--init-file=${folder}/setup.sql`];
    },
    stopSignal: "SIGKILL",
    async sql(port, statements) {
      const login = { host: LOOPBACK, port, database: DATABASE, user: OWNER.username, password: OWNER.password };
      const client = await createConnection({ ...login, multipleStatements: true, rowsAsArray: true });
      try {
        return firstColumn((await client.query(statements))[0]);
      } finally {
        await client.end();
      }
    },
  });
}
