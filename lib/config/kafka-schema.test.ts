import { expect, test } from "vitest";
import type { KafkaConnection } from "@/lib/model/connections";
import { parseConfig } from "./load";

function connectionWith(keys: string, name = "events"): KafkaConnection | undefined {
  const text = `connections:
  ${name}: { kind: kafka, brokers: "b:9093", ${keys} }
  warehouse: { kind: clickhouse, url: "http://db:8123" }
pipelines:
  orders:
    kafka: { connection: ${name}, topic: orders }
    consumer: { group: orders }
    sink: { connection: warehouse, database: shop, table: orders }
`;
  return parseConfig(text, "/etc/rowtrace/rowtrace.yaml", { SECRET: " PLANTED, =x " }).pipelines.get("orders")?.kafka
    .connection;
}

test("a connection with neither key, or with tls off, is as plain as ever", () => {
  expect([connectionWith(""), connectionWith("tls: false")]).toEqual([
    { brokers: ["b:9093"] },
    { brokers: ["b:9093"] },
  ]);
});

test("a mechanism may be spelt as Kafka does, and a password keeps its spaces", () => {
  expect(connectionWith('sasl: { mechanism: SCRAM-SHA-512, username: me, password: "${SECRET}" }')).toEqual({
    brokers: ["b:9093"],
    sasl: { mechanism: "scram-sha-512", username: "me", password: " PLANTED, =x " },
    clientFile: "events",
  });
});

test("a token's file is looked for beside the config", () => {
  expect(connectionWith("sasl: { mechanism: oauthbearer, tokenFile: secrets/token }")?.sasl).toMatchObject({
    source: { from: "file", file: "/etc/rowtrace/secrets/token" },
  });
});

test("MSK's IAM turns TLS on", () => {
  expect(connectionWith("sasl: { mechanism: AWS_MSK_IAM, region: eu-west-1, profile: prod }")).toMatchObject({
    tls: { ca: null },
    sasl: { mechanism: "oauthbearer", source: { from: "aws", region: "eu-west-1", profile: "prod" } },
  });
});

test("a connection's name becomes that of a file in the current folder, and no option", () => {
  expect(connectionWith("tls: true", '"-a/../b c"')?.clientFile).toBe("_a_.._b_c");
  expect(connectionWith("tls: true", "订单")?.clientFile).toBe("订单");
});

test.each([
  ["mechanism: gssapi", /sasl\.mechanism.*one of plain, scram-sha-256/],
  ["username: me", /sasl\.mechanism.*This is missing/],
  ["mechanism: plain, username: me", /sasl\.password.*This is missing/],
  ['mechanism: plain, username: me, password: ""', /sasl\.password.*(empty|missing)/],
  ["mechanism: plain, username: me, password: PLANTED, token: PLANTED", /sasl\.token.*not used with mechanism: plain/],
  ["mechanism: plain, username: me, password: PLANTED, tls: true", /sasl\.tls.*beside sasl/],
  ["mechanism: oauthbearer", /Add token, tokenFile, or tokenUrl/],
  ["mechanism: oauthbearer, token: Bearer PLANTED", /the token alone/],
  [
    "mechanism: oauthbearer, token: PLANTED, tokenFile: t",
    /sasl\.tokenFile.*not used with mechanism: oauthbearer and token/,
  ],
  ["mechanism: oauthbearer, clientId: me, clientSecret: PLANTED", /sasl\.tokenUrl.*This is missing/],
  ['mechanism: oauthbearer, tokenUrl: "https://me:PLANTED@idp/token"', /clientId and clientSecret/],
  ["mechanism: oauthbearer, token: PLANTED, extensions: { auth: x }", /letters only, and not auth/],
  ["mechanism: aws-msk-iam", /sasl\.region.*This is missing/],
  ["mechanism: aws-msk-iam, region: eu-west-1, secretAccessKey: PLANTED", /sasl\.accessKeyId.*This is missing/],
  ["mechanism: aws-msk-iam, region: eu-west-1, profile: a, roleArn: b", /sasl\.roleArn.*not used with .* and profile/],
])("sasl: { %s } is refused, with no value repeated", (keys, said) => {
  const read = () => connectionWith(`sasl: { ${keys} }`);
  expect(read).toThrow(said);
  expect(read).not.toThrow("PLANTED");
});
