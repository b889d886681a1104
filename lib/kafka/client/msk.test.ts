import { createHash, createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { Redactor } from "@/lib/core/evidence/redaction";
import { aclRemedy, readTopic } from "./acls";
import { Tokens } from "./tokens";

// With its keys given, the signer asks nobody for credentials.
const keys = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "PLANTED/secret+key", sessionToken: "PLANTED-session" };
const source = { from: "aws", region: "eu-west-1", keys } as const;

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

/** AWS's Signature Version 4, for a GET that is signed in its query. */
function signatureOf({ host, searchParams }: URL): string {
  const [, ...scope] = searchParams.get("X-Amz-Credential")?.split("/") ?? [];
  const query = [...searchParams]
    .filter(([name]) => name !== "X-Amz-Signature" && name !== "User-Agent")
    .map((pair) => pair.map(encodeURIComponent).join("="))
    .sort();
  const request = ["GET", "/", query.join("&"), `host:${host}`, "", "host", sha256("")].join("\n");
  const signed = ["AWS4-HMAC-SHA256", searchParams.get("X-Amz-Date"), scope.join("/"), sha256(request)].join("\n");
  return [...scope, signed]
    .reduce(
      (key: Buffer, part) => createHmac("sha256", key).update(part).digest(),
      Buffer.from(`AWS4${keys.secretAccessKey}`),
    )
    .toString("hex");
}

test("MSK's token is a request to connect, signed with the config's keys for its region", async () => {
  const redactor = new Redactor();

  const token = await new Tokens(source, redactor).get(new AbortController().signal);

  const url = new URL(Buffer.from(token, "base64url").toString());
  expect(url.origin).toBe("https://kafka.eu-west-1.amazonaws.com");
  expect(Object.fromEntries(url.searchParams)).toMatchObject({
    Action: "kafka-cluster:Connect",
    "X-Amz-Credential": expect.stringMatching(/^AKIDEXAMPLE\/\d{8}\/eu-west-1\/kafka-cluster\/aws4_request$/) as string,
    "X-Amz-Security-Token": keys.sessionToken,
    "X-Amz-Signature": signatureOf(url),
  });
  expect(redactor.clean([token, keys.secretAccessKey, keys.sessionToken].join(" "))).toBe("[hidden] [hidden] [hidden]");
});

test("under IAM, a denial names the policy's actions in place of an ACL", () => {
  const connection = { brokers: ["b:9098"], sasl: { mechanism: "oauthbearer", source, extensions: {} } as const };
  expect(aclRemedy(connection, readTopic("orders"))).toBe(
    "Allow `kafka-cluster:DescribeTopic` and `kafka-cluster:ReadData` on topic orders in the IAM policy of Rowtrace's role or user.",
  );
});
