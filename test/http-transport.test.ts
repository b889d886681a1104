import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { issueCertificate, makeAuthority, makeCertificates, type KeyPair } from "@/lab";
import { parseConfig } from "@/lib/config/load";
import { endingIn, Recorder } from "@/lib/core/evidence/recorder";
import { SourceError } from "@/lib/core/evidence/source-error";
import { request, retryAfterMs } from "@/lib/core/net/http-request";
import { networkError } from "@/lib/core/net/tls";
import type { ClickHouseConnection } from "@/lib/model/connections";
import { readSwitches } from "@/lib/pipelines/canal/adapter-client";
import { IndexSource } from "@/lib/pipelines/canal/client/source";
import { doctorOn } from "./support/doctor";
import { listen, refusingAddress } from "./support/listener";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-tls-"));
const file = (name: string): string => path.join(folder, name);
const textOf = (name: string): string => fs.readFileSync(file(name), "utf8");
const openssl = (line: string): Buffer => execFileSync("openssl", line.split(" "), { cwd: folder, stdio: "pipe" });
const CA = "rowtrace-lab-ca.pem";
const CLIENT = { cert: "rowtrace.pem", key: "rowtrace.key" };
let server: KeyPair;

beforeAll(async () => {
  ({ server } = await makeCertificates(folder));
  await issueCertificate(await makeAuthority(folder, "other-ca"), "stranger");
  openssl("pkey -in rowtrace.key -aes256 -passout pass:sesame -out locked.key");
  openssl("ec -in rowtrace.key -aes256 -passout pass:sesame -out old-locked.key");
  openssl(`x509 -in ${CA} -outform der -out ca.der`);
  openssl("pkcs12 -export -in rowtrace.pem -inkey rowtrace.key -passout pass: -out store.p12");
  openssl(
    `x509 -req -in lab-server.csr -CA ${CA} -CAkey rowtrace-lab-ca.key -set_serial 1 -days -1 -extfile lab-server.ext -out expired.pem`,
  );
  fs.writeFileSync(file("store.jks"), Buffer.from("feedfeed00000002", "hex"));
  fs.writeFileSync(file("both.pem"), textOf(CA) + textOf(CLIENT.key) + textOf(CLIENT.cert));
  fs.writeFileSync(file("cut.pem"), textOf(CA).slice(0, 200));
  fs.writeFileSync(file("wrapped.pem"), btoa(textOf(CA)));
});

afterAll(() => {
  fs.rmSync(folder, { recursive: true });
});

/** The ClickHouse connection of a config that lies beside the certificates. Its own keys start on line 7. */
function connectionWith(keys: object, url = "https://127.0.0.1:8443"): ClickHouseConnection {
  const text = stringify({
    connections: { events: { kind: "kafka", brokers: "127.0.0.1:9092" }, db: { kind: "clickhouse", ...keys, url } },
    pipelines: {
      p: {
        kafka: { connection: "events", topic: "t" },
        consumer: { group: "g" },
        sink: { connection: "db", database: "d", table: "t" },
      },
    },
  });
  const connection = parseConfig(text, file("rowtrace.yaml"), { HERE: folder }).pipelines.get("p")?.sink?.connection;
  if (!connection) throw new Error("The pipeline has no sink.");
  return connection;
}
const settingsOf = (tls: object) => connectionWith({ tls }).tls;

describe("a secret from a file", () => {
  const passwordIn = (content: string | Buffer, written = "${file:secret}"): string => {
    fs.writeFileSync(file("secret"), content);
    return connectionWith({ password: written }).password;
  };

  test.each<[string | Buffer, string]>([
    ["pässword\n", "pässword"],
    ["\uFEFFpässword\r\n  \r\n", "pässword"],
    [Buffer.from("\uFEFFpässword\r\n", "utf16le"), "pässword"],
    [" a ${HERE} $& ", " a ${HERE} $& "],
  ])("is read as it was meant (%#)", (content, password) => {
    expect(passwordIn(content)).toBe(password);
    expect(passwordIn(content, "${file:${HERE}/secret}")).toBe(password);
  });

  test.each<[string | Buffer, string, string]>([
    ["x", "${file:absent}", "The file absent does not exist"],
    ["x", "${file:.}", "is a folder"],
    ["x", "${file:${UNSET}/secret}", "UNSET is not set"],
    ["\n", "${file:secret}", "is empty"],
    [Buffer.from("p\xe4ss", "latin1"), "${file:secret}", "Save it as UTF-8"],
    ["x".repeat(2 ** 20 + 1), "${file:secret}", "over 1 MB"],
  ])("that cannot be had is a mistake with its line (%#)", (content, written, words) => {
    expect(() => passwordIn(content, written)).toThrow(new RegExp(`yaml:7: connections.db.password: .*${words}`));
  });
});

describe("the key tls", () => {
  test("reads PEM the same however it was saved or passed", () => {
    const pem = textOf(CA);
    fs.writeFileSync(file("windows.pem"), Buffer.from(`\uFEFFsubject=x\n${pem}`.replaceAll("\n", "\r\n"), "utf16le"));
    for (const ca of [CA, "windows.pem", pem, pem.replaceAll("\n", " "), pem.replaceAll("\n", "\\n")]) {
      expect(settingsOf({ ca })?.ca).toBe(pem);
    }
    expect(settingsOf({ ca: CA })?.files).toEqual({ ca: file(CA) });
    expect(settingsOf({ ca: pem })?.files).toEqual({});
  });

  test.each<[object, string]>([
    [{ ca: "absent.pem" }, "8: connections.db.tls.ca: This file does not exist"],
    [{ ca: "ca.der" }, "openssl x509 -inform der"],
    [{ cert: "store.p12" }, "This is a PKCS#12 store"],
    [{ ca: "store.jks" }, "keytool -importkeystore"],
    [{ ca: "wrapped.pem" }, "base64 -d"],
    [{ ca: "cut.pem" }, "cut short"],
    [{ ca: CLIENT.key }, "holds no certificate"],
    [{ cert: CLIENT.cert }, "tls.key: This is missing"],
    [{ key: CLIENT.key }, "tls.cert: This is missing"],
    [{ ...CLIENT, key: "stranger.key" }, "9: connections.db.tls.key: This is not the key of the certificate"],
    [{ ...CLIENT, key: "locked.key" }, "the key is encrypted"],
    [{ ...CLIENT, key: "locked.key", passphrase: "wrong" }, "does not open the key"],
    [{ rejectUnauthorized: false }, "Unknown key"],
  ])("refuses %j", (tls, words) => {
    expect(() => settingsOf(tls)).toThrow(words);
  });

  test("is refused beside http://", () => {
    expect(() => connectionWith({ tls: true }, "http://127.0.0.1:8123")).toThrow("nothing would be encrypted");
  });
});

async function secureServer(options: https.ServerOptions = {}, body = "hello"): Promise<string> {
  const own = { cert: fs.readFileSync(server.cert), key: fs.readFileSync(server.key), ca: textOf(CA), ...options };
  return `https://${(await listen(https.createServer(own, (_, response) => response.end(body)))).address}`;
}

const said = (answer: Promise<{ text: string }>): Promise<string> =>
  answer.then(
    ({ text }) => text,
    (error: unknown) => (error instanceof SourceError ? `${error.message} ${error.remedy}` : String(error)),
  );

describe("a request over TLS", () => {
  const mutual = { requestCert: true };
  test.each<[string, https.ServerOptions, object, RegExp]>([
    ["a private CA", {}, { ca: CA }, /^hello$/],
    ["a locked key", mutual, { ca: CA, ...CLIENT, key: "locked.key", passphrase: "sesame" }, /^hello$/],
    ["one locked the old way", mutual, { ca: CA, ...CLIENT, key: "old-locked.key", passphrase: "sesame" }, /^hello$/],
    ["one file for all, in any order", mutual, { ca: CA, cert: "both.pem" }, /^hello$/],
    ["no CA", {}, {}, /unknown certificate authority.*tls: \{ ca: FILE \}/],
    ["another CA", {}, { ca: "other-ca.pem" }, /unknown certificate authority.*did not sign it/],
    ["another name", {}, { ca: CA, servername: "db" }, /another name.*localhost.*tls\.servername/],
    ["no client certificate", mutual, { ca: CA }, /wants a client certificate.*`tls\.cert`/],
    ["none under TLS 1.2", { ...mutual, maxVersion: "TLSv1.2" }, { ca: CA }, /wants a client certificate.*`tls\.cert`/],
    ["a stranger's", mutual, { ca: CA, cert: "stranger.pem", key: "stranger.key" }, /trusts/],
  ])("with %s", async (_, options, tls, expected) => {
    expect(await said(request(await secureServer(options), { tls: settingsOf(tls) }, 99))).toMatch(expected);
  });

  test("refuses a certificate that has expired, whatever the environment says", async () => {
    const url = await secureServer({ cert: textOf("expired.pem") });
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    const answer = await said(request(url, { tls: settingsOf({ ca: CA }) }, 99));
    vi.unstubAllEnvs();
    expect(answer).toMatch(/has expired.*Renew/);
  });

  test("tells which side does not speak it", async () => {
    const plain = await listen(http.createServer());
    const alerting = await listen(net.createServer((socket) => socket.end(Buffer.from("15030300020250", "hex"))));
    expect(await said(request(`https://${plain.address}`, {}, 99))).toMatch(/does not speak TLS.*http:\/\//);
    expect(await said(request(`http://${alerting.address}`, {}, 99))).toMatch(/expects TLS.*https:\/\//);
  });

  test("an unknown host is told from a driver's words alone", () => {
    const peer = { name: "Kafka", addressKey: "brokers", encrypted: true } as const;
    expect(networkError(new Error("Connection error: getaddrinfo ENOTFOUND b"), peer).remedy).toContain("DNS");
  });

  test("reaches an index and an adapter, and their pasted lines name the CA", async () => {
    const recorder = new Recorder(new AbortController().signal, { callTimeoutMs: 20_000, runTimeoutMs: 60_000 });
    const tls = settingsOf({ ca: CA });
    const connection = { url: await secureServer({}, "{}"), username: null, password: null, apiKey: null, tls };
    await new IndexSource(connection, "works", recorder).shape();
    await readSwitches(await secureServer({}, "[]"), recorder, tls);
    expect(recorder.evidence.map(({ error, text }) => [error, text.includes(`--cacert ${file(CA)}`)])).toEqual([
      [null, true],
      [null, true],
    ]);
  });

  test("doctor reaches an adapter with the connection's CA", async () => {
    const secure = async (body: string) => ({ url: await secureServer({}, body), tls: { ca: file(CA) } });
    const connections = {
      kafka: { kind: "kafka", brokers: [await refusingAddress()] },
      search: { kind: "opensearch", ...(await secure("{}")) },
      adapter: { kind: "canal", ...(await secure("[]")) },
    };
    const works = {
      kafka: { connection: "kafka", topic: "example" },
      consumer: { group: "g1" },
      sink: { connection: "search", index: "works" },
      canal: { connection: "adapter" },
    };
    const { pipelines } = await doctorOn(stringify({ connections, pipelines: { works } }));
    expect(pipelines[0]?.checks.find(({ id }) => id === "adapter.switches")?.status).toBe("ok");
  });
});

describe("Retry-After", () => {
  async function limiting(status: number, waits: string[]): Promise<string> {
    const answering = http.createServer((_, response) => {
      const wait = waits.shift();
      if (wait === undefined) response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("hello"));
      else response.writeHead(status, { "retry-after": wait }).end("later");
    });
    return `http://${(await listen(answering)).address}`;
  }

  test.each([429, 503])("of a %i is waited out", async (status) => {
    expect(await said(request(await limiting(status, ["0", "0"]), {}, 99))).toBe("hello");
  });

  test("that is longer than the call has left is said, and not asked again", async () => {
    const waits = ["25", "0"];
    const answer = await said(request(await limiting(429, waits), { signal: endingIn(20_000) }, 99));
    expect(answer).toMatch(/limiting requests \(429\) and asks for a wait of 25 s.*limits\.callTimeout/);
    expect(waits).toEqual(["0"]);
  });

  test.each([
    ["120", 120_000],
    ["Fri, 25 Dec 2026 12:00:30 GMT", 30_000],
    ["Friday, 25-Dec-26 12:00:30 GMT", 30_000],
    ["Fri Dec 25 12:00:30 2026", 30_000],
    ["Fri, 25 Dec 2026 11:00:00 GMT", 0],
    ["-1", null],
    ["soon", null],
  ])("%s is read by the server's clock", (value, ms) => {
    expect(retryAfterMs(new Headers({ "retry-after": value, date: "Fri, 25 Dec 2026 12:00:00 GMT" }), 0)).toBe(ms);
  });
});
