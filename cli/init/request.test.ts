import path from "node:path";
import { expect, test } from "vitest";
import { inFlags } from "./flags";
import { RequestReader, type Asker, type Flags } from "./request";

const ADDRESSES = { kafka: "a:1", connect: "http://b", clickhouse: "https://c" };
const read = (flags: Flags, env = {}) => new RequestReader({ ...ADDRESSES, ...flags }, env, null).read();

test("secrets are only referred to, and --ca goes to what is encrypted", async () => {
  const flags = {
    ca: "ca.pem",
    clickhouseUser: "u",
    connectToken: "file:token",
    kafkaSasl: "PLAIN",
    kafkaUser: "k",
    kafkaPassword: "env:P",
  };
  const request = await read(flags, { CH_PASSWORD: "hunter2", P: "hunter2" });
  expect(request).toMatchObject({
    kafka: { tls: undefined, mechanism: "plain", password: { env: "P" } },
    connect: { tls: undefined, token: { file: path.resolve("token") } },
    clickhouse: { tls: { ca: path.resolve("ca.pem") }, password: { env: "CH_PASSWORD" } },
  });
  expect(JSON.stringify(request)).not.toContain("hunter2");
});

test.each<[Flags, RegExp]>([
  [{ kafka: undefined }, /^--kafka is missing/],
  [{ clickhouseUser: "u" }, /^CH_PASSWORD is not set/],
  [{ clickhousePassword: "hunter2" }, /^--clickhouse-password takes the secret's place(?!.*hunter2)/],
  [{ kafkaUser: "u" }, /^--kafka-sasl is missing/],
  [{ ca: "ca.pem", clickhouse: "http://c" }, /^--ca: No connection is encrypted/],
  [{ connect: "https://b/v1/project/p/service/s" }, /^CONNECT_TOKEN is not set/],
  [{ cluster: " " }, /^--cluster: This is empty/],
])("with no terminal, %j is refused", async (flags, message) => {
  await expect(read(flags)).rejects.toThrow(message);
});

test("on a terminal what is missing is asked for, and a typed secret stays out of the request", async () => {
  const answers = ["a:1", "y", "", "scram-sha-512", "k", "http://b", "", "http://c", "u"];
  const asker: Asker = {
    ask: () => Promise.resolve(answers.shift() ?? ""),
    askHidden: () => Promise.resolve("hunter2"),
  };
  const reader = new RequestReader({}, {}, asker);
  const request = await reader.read();
  expect(request).toMatchObject({
    kafka: { address: "a:1", tls: {}, username: "k", password: { env: "KAFKA_PASSWORD" } },
    connect: { address: "http://b", password: undefined },
    clickhouse: { username: "u", password: { env: "CH_PASSWORD" } },
  });
  expect([answers, reader.typed]).toEqual([[], { KAFKA_PASSWORD: "hunter2", CH_PASSWORD: "hunter2" }]);
});

test.each([
  ["Set `tls: { ca: FILE }` on the connection, with the PEM.", "Set --kafka-ca FILE, with the PEM."],
  ["Check the connection's `sasl.username` and `sasl.password`.", "Check --kafka-user and --kafka-password."],
  ["Check `brokers`, or add `tls: true` to the connection.", "Check --kafka, or add --kafka-tls."],
  ["Raise `limits.callTimeout`.", "Raise `limits.callTimeout`."],
])("a remedy speaks of flags: %s", (remedy, said) => {
  expect(inFlags("kafka", remedy)).toBe(said);
});
