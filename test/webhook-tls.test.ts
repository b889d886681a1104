import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeCertificates } from "@/lab";
import { parseConfig } from "@/lib/config/load";
import { callWebhook } from "@/lib/watch/alerts/webhook";

test("a webhook takes a private CA and a client certificate, and without the CA says what to set", async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-webhook-"));
  const { ca, server: own, client } = await makeCertificates(folder);
  const [cert, key, trusted] = [own.cert, own.key, ca].map((file) => fs.readFileSync(file));
  const server = https.createServer({ cert, key, ca: trusted, requestCert: true }, (_, response) => response.end());
  onTestFinished(() => {
    server.close();
    fs.rmSync(folder, { recursive: true });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const bare = { kind: "webhook", url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/hook` };
  const connections = { whole: { ...bare, tls: { ca, ...client } }, bare };
  const { webhooks } = parseConfig(JSON.stringify({ connections, pipelines: {} }), "rowtrace.yaml", {});

  const [whole, refused] = await Promise.all([...(webhooks?.values() ?? [])].map((one) => callWebhook(one, {}, {})));
  expect(whole).toBeNull();
  expect(refused?.message).toMatch(/^The webhook bare .*unknown certificate authority.*tls: \{ ca: FILE \}/);
});
