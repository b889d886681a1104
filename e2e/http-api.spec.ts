import type { APIResponse } from "@playwright/test";
import type { RunSummary } from "@/lib/model/run-state";
import { RUN_TIMEOUT_MS } from "./pages/run-page";
import { IDLE_PIPELINE } from "./support/config";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

const RUNS = "/api/v1/runs";

async function expectError(answer: Promise<APIResponse>, status: number, code: string, field?: string): Promise<void> {
  const response = await answer;
  expect(await response.json()).toEqual({ error: { code, message: expect.any(String), field: field ?? null } });
  expect(response.status()).toBe(status);
}

test("a finished run is the object that the command line printed", async ({ request, finishedRun }) => {
  const response = await request.get(`${RUNS}/${finishedRun.id}`);
  expect(response.status()).toBe(200);
  expect(await response.json()).toEqual(finishedRun);
});

test("a script starts a run, follows its Location and finds it listed", async ({ request, incident }) => {
  const started = await request.post(RUNS, { data: { pipeline: PIPELINE, ...incident.window } });
  expect(started.status()).toBe(202);
  const { id } = (await started.json()) as { id: string };
  const location = `${RUNS}/${id}`;
  expect(started.headers().location).toBe(location);

  await expect.poll(async () => (await request.get(location)).status(), { timeout: RUN_TIMEOUT_MS }).toBe(200);
  const { outcome, accounting, ranges } = incident.cases[0].expected;
  expect(await (await request.get(location)).json()).toMatchObject({ outcome, accounting, ranges });

  const listed = await request.get(RUNS, { params: { pipeline: PIPELINE, limit: 1 } });
  expect(((await listed.json()) as { runs: RunSummary[] }).runs.map((run) => run.id)).toEqual([id]);
  const pipelines = await request.get("/api/v1/pipelines");
  expect(await pipelines.json()).toHaveProperty("pipelines.0.latest.id", id);
});

test("every refusal has the one error shape", async ({ request, finishedRun }) => {
  const json = { "content-type": "application/json" };
  await expectError(request.post(RUNS, { data: { pipeline: PIPELINE, last: "soon" } }), 400, "invalid", "last");
  await expectError(request.post(RUNS, { data: { pipeline: "nonsense", last: "1h" } }), 404, "not-found", "pipeline");
  await expectError(request.post(RUNS, { headers: json, data: Buffer.from("{") }), 400, "invalid");
  await expectError(request.post(RUNS, { form: { pipeline: PIPELINE } }), 415, "unsupported-type");
  await expectError(request.get(`${RUNS}?limit=many`), 400, "invalid", "limit");
  await expectError(request.get(`${RUNS}/nonsense`), 404, "not-found");
  await expectError(request.post(`${RUNS}/${finishedRun.id}/cancel`), 409, "conflict");
});

test("a large upload is read to its end or refused, never cut", async ({ request }) => {
  const upload = (mebibytes: number): Promise<APIResponse> => {
    const idsFile = { name: "ids.txt", mimeType: "text/plain", buffer: Buffer.alloc(mebibytes * 2 ** 20, "1\n") };
    return request.post(RUNS, { multipart: { idsFile, pipeline: IDLE_PIPELINE, last: "soon" } });
  };
  // The field at fault comes after the file, so naming it shows that the whole body arrived.
  await expectError(upload(32), 400, "invalid", "last");
  await expectError(upload(40), 413, "too-large");
});

test("a foreign Host is refused", async ({ request, finishedRun }) => {
  for (const host of ["rowtrace.example", "127.0.0.1.example", "localhost.example:3000"]) {
    for (const path of ["/", `/runs/${finishedRun.id}`, `${RUNS}/${finishedRun.id}`]) {
      await expectError(request.get(path, { headers: { host } }), 403, "forbidden");
    }
  }
  expect((await request.get("/", { headers: { host: "localhost:8080" } })).status()).toBe(200);
});

test("a proxy that serves it under a path is told that it cannot", async ({ request }) => {
  await expectError(request.get("/", { headers: { "x-forwarded-prefix": "/rowtrace" } }), 400, "invalid");
  expect((await request.get("/", { headers: { "x-forwarded-prefix": "/" } })).status()).toBe(200);
});

test("a cross-site POST starts nothing", async ({ request }) => {
  const foreign: Record<string, string>[] = [
    { origin: "https://rowtrace.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site" },
  ];
  const multipart = { pipeline: IDLE_PIPELINE, last: "1h" };
  for (const headers of foreign) await expectError(request.post(RUNS, { headers, multipart }), 403, "forbidden");
  expect(await (await request.get(`${RUNS}?pipeline=${IDLE_PIPELINE}`)).json()).toEqual({ runs: [] });
});

test("pages may not be framed, sniffed or cached", async ({ request }) => {
  expect((await request.get("/")).headers()).toMatchObject({
    "content-security-policy": expect.stringContaining("frame-ancestors 'none'"),
    "x-content-type-options": "nosniff",
    "cache-control": expect.stringContaining("no-store"),
  });
});
