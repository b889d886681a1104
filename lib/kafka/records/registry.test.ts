import { execFile } from "node:child_process";
import type { ServerResponse } from "node:http";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { Recorder } from "@/lib/core/evidence/recorder";
import type { RegistryConnection } from "@/lib/model/record-format";
import { ANSWERS } from "@/test/support/encoded";
import { refusingAddress } from "@/test/support/listener";
import { mockRegistry } from "@/test/support/registry";
import { MOST_REGISTRY_CALLS, RegistrySource } from "./registry";

function open(connection: Partial<RegistryConnection> & { url: string }, callTimeoutMs = 20_000) {
  const recorder = new Recorder(new AbortController().signal, { callTimeoutMs, runTimeoutMs: 60_000 });
  const source = new RegistrySource({ username: null, password: null, token: null, ...connection }, recorder);
  return { recorder, source };
}

it("asks for each schema once, with GET, and keeps it as evidence", async () => {
  const { url, requests } = await mockRegistry();
  const { source, recorder } = open({ url });
  const [schema] = await Promise.all([source.byId(5), source.byId(5)]);
  await source.byReference({ name: "any", subject: "shop/customer", version: 1 });

  expect(schema).toMatchObject({ ok: true, value: { format: "protobuf", references: [{ version: 1 }] } });
  expect(requests).toEqual(["GET /schemas/ids/5", "GET /subjects/shop%2Fcustomer/versions/1?deleted=true"]);
  expect(recorder.evidence.map(({ source: from, title, error }) => [from, title, error])).toEqual([
    ["registry", "Schema 5", null],
    ["registry", "Schema shop/customer, version 1", null],
  ]);
});

it.each([
  ["a password", { username: "reader", password: "s3cret-word" }, `Basic ${btoa("reader:s3cret-word")}`],
  ["a token", { token: "s3cret-word" }, "Bearer s3cret-word"],
])("signs in with %s, and keeps it out of the evidence", async (_name, credentials, authorization) => {
  const answers = { "/schemas/ids/1": { schema: `"s3cret-word ${authorization}"` } };
  const { source, recorder } = open({ ...(await mockRegistry({ authorization, answers })), ...credentials });
  expect((await source.byId(1)).ok).toBe(true);
  expect(JSON.stringify(recorder.evidence)).not.toMatch(new RegExp(`s3cret|${authorization.slice(-12)}`));
});

it("the command in the evidence gives the same schema", async () => {
  const { url } = await mockRegistry({ authorization: "Bearer t0ken" });
  const { source, recorder } = open({ url, token: "t0ken" });
  await source.byId(1);
  const env = { ...process.env, REGISTRY_TOKEN: "t0ken", no_proxy: "*" };
  const { stdout } = await promisify(execFile)("sh", ["-c", recorder.evidence[0]?.text ?? "false"], { env });
  expect(JSON.parse(stdout)).toEqual(ANSWERS["/schemas/ids/1"]);
});

const answering = (status: number, body: string) => (response: ServerResponse) => {
  response.writeHead(status, { location: "/elsewhere" }).end(body);
};

it.each<[string, (response: ServerResponse) => void, RegExp, number]>([
  ["no credentials", answering(401, ""), /wants credentials \(401\).*`username` and `password`, or a `token`/, 1],
  ["a denial", answering(403, ""), /denied reading schema 1 \(403\).*subjects/, 2],
  ["an unknown id", answering(404, '{"error_code":40403}'), /has no schema 1 \(404\).*`kafka.registry`/, 2],
  ["a wrong path", answering(404, "<html>"), /nothing at the path.*`url`/, 2],
  ["a redirect", answering(302, ""), /redirect \(302\).*`url`/, 2],
  ["a failure", answering(500, ""), /failed to give schema 1 \(500\).*log/, 2],
  ["another server", answering(200, "<html>"), /something other than a schema.*`url`/, 2],
  ["an endless answer", answering(200, " ".repeat(5 * 2 ** 20)), /larger than 4 MiB/, 1],
])("%s gives its cause and its fix", async (_name, instead, said, calls) => {
  const { url, requests } = await mockRegistry({ instead });
  const { source } = open({ url });
  const failure = await source.byId(1);
  await source.byId(2);
  expect(failure.ok ? "" : `${failure.reason} ${failure.remedy}`).toMatch(said);
  expect(requests).toHaveLength(calls);
});

it("a registry that is down or silent is tried once, however many ids there are", async () => {
  const silent = await mockRegistry({ instead: () => undefined });
  for (const { source, recorder } of [open(silent, 200), open({ url: `http://${await refusingAddress()}` })]) {
    const first = await source.byId(1);
    expect([first.ok, await source.byId(2), recorder.evidence.length]).toEqual([false, first, 1]);
  }
});

it("a run makes only so many calls", async () => {
  const { url, requests } = await mockRegistry();
  const { source } = open({ url });
  for (let id = 1; id <= MOST_REGISTRY_CALLS; id++) await source.byId(id);
  expect(await source.byId(9999)).toMatchObject({
    ok: false,
    reason: expect.stringContaining("400 schemas") as string,
  });
  expect([(await source.byId(1)).ok, requests.length]).toEqual([true, MOST_REGISTRY_CALLS]);
});
