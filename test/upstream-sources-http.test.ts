import http from "node:http";
import { expect, test } from "vitest";
import { waitFor } from "@/lab/wait";
import { hangingServer, listen, refusingAddress } from "./support/listener";
import { paste, readFrom, WINDOW } from "./support/upstream-reader";

const PATH = "/orders?since=:from&until=:to";
const JSON_TYPE = { "content-type": "application/json" };
const LINES_TYPE = { "content-type": "application/x-ndjson" };
const IDS = ["9007199254740993", "9007199254740995"];

async function serve(listener: http.RequestListener): Promise<{ kind: string; url: string }> {
  return { kind: "http", url: `http://${(await listen(http.createServer(listener))).address}/v1` };
}

async function said(upstream: object, body: string, headers: object = {}, status = 200): Promise<unknown> {
  const connection = await serve((_request, response) => response.writeHead(status, { ...headers }).end(body));
  return (await readFrom(connection, upstream)).said;
}

test("sends one GET with the window and the secrets, and its evidence sends the same without holding them", async () => {
  const seen: unknown[] = [];
  const connection = await serve(({ method, url = "", headers }, response) => {
    const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
    seen.push([method, pathname, Object.fromEntries(searchParams), headers.authorization, headers["x-api-key"]]);
    response.end("48210\n");
  });
  const secrets = { token: "t0ken-value", headers: { "X-Api-Key": "k3y-value" } };
  const { said, evidence } = await readFrom({ ...connection, ...secrets }, { count: `${PATH}&at[ms]=:to_ms` });

  expect(said).toBe(48_210);
  expect(JSON.stringify(evidence)).not.toMatch(/t0ken|k3y/);
  const env = { UPSTREAM_TOKEN: "t0ken-value", UPSTREAM_X_API_KEY: "k3y-value" };
  expect(await paste(evidence.text, env)).toEqual(["48210"]);
  const parameters = { since: WINDOW.from, until: WINDOW.to, "at[ms]": String(Date.parse(WINDOW.to)) };
  const request = ["GET", "/v1/orders", parameters, "Bearer t0ken-value", "k3y-value"];
  expect(seen).toEqual([request, request]);
});

test("a secret that the service echoes is removed", async () => {
  const connection = await serve((_request, response) => response.end('{"error":"t0ken-value or YmFzaWM= is bad"}'));
  const secrets = { token: "t0ken-value", headers: { "X-Auth": "Basic YmFzaWM=" } };
  const reading = await readFrom({ ...connection, ...secrets }, { ids: PATH });
  expect(reading.said).toContain("[hidden] or [hidden] is bad");
  expect(JSON.stringify(reading)).not.toMatch(/t0ken|YmFzaWM/);
});

test.each([
  [`[${IDS.join()}]`, {}, JSON_TYPE],
  [`{"data":{"ids":[${IDS.join()}]},"total":2,"next":null,"has_more":false,"errors":[]}`, { field: "data.ids" }, {}],
  [JSON.stringify(IDS.map((id) => ({ order_no: id, status: "failed" }))), { idColumn: "order_no" }, JSON_TYPE],
  [IDS.map((id) => `{"id":${id}}\n`).join(""), {}, LINES_TYPE],
  [`\uFEFFshop,id\r\n${IDS.map((id) => `a,${id}\r\n`).join("")}`, {}, { "x-total-count": "2" }],
  [IDS.join("\n"), {}, {}],
])("reads exact ids from %j", async (body, keys, headers) => {
  expect(await said({ ids: PATH, ...keys }, body, headers)).toEqual(IDS);
});

test.each(["[]", "id\n"])("%j is a window with no ids", async (body) => {
  expect(await said({ ids: PATH }, body)).toEqual([]);
});

test("reads an identity of several parts", async () => {
  const connection = await serve((_request, response) => response.end('[{"id":7,"shop":"a"}]'));
  const identity = [{ field: "shop" }, { field: "id" }];
  expect((await readFrom(connection, { ids: PATH }, { identity })).said).toEqual(["a/7"]);
});

test.each([
  ['{"meta":{"n":"12"}}', "meta.n", 12],
  ['{"count":500,"next":"/2","results":[1,2]}', "count", 500],
  ["0", undefined, 0],
  ['{"count":2,"next":"/2","results":[1,2]}', "count", expect.stringContaining("one page of several")],
  ['{"count":0,"error":"timeout"}', "count", expect.stringContaining("reports a failure")],
  ['{"count":1.5}', "count", expect.stringContaining("is not a count")],
  ['{"total":3}', "count", expect.stringContaining("The keys there are `total`")],
  ['{"total":3}', undefined, expect.stringContaining("Set `upstream.field`")],
])("the count in %s at %s", async (body, field, expected: unknown) => {
  expect(await said({ count: PATH, field }, body, JSON_TYPE)).toEqual(expected);
});

test.each([
  '"next":"/2"',
  '"links":{"next":{"href":"/2"}}',
  '"nextPageToken":"abc"',
  '"has_more":true',
  '"pageInfo":{"hasNextPage":true}',
  '"meta":{"total":3}',
  '"total_pages":2',
  '"last":false',
  '"limit":2',
])("a list beside %s is one page", async (remark) => {
  expect(await said({ ids: PATH, field: "ids" }, `{"ids":[1,2],${remark}}`)).toContain("one page of several");
});

test.each([
  [PATH, { link: '</v1/orders?page=2>; rel="next"' }],
  [PATH, { "x-total-count": "3" }],
  [PATH, { "x-next-page": "2" }],
  [PATH, { "content-range": "0-1/3" }],
  [`${PATH}&limit=2`, {}],
])("a list from %s with %j is one page", async (ids, headers) => {
  expect(await said({ ids }, "[1,2]", headers)).toContain("one page of several");
  expect(await said({ ids }, "1\n2", headers)).toContain("one page of several");
});

test.each([
  ["<!doctype html><p>Sign in", {}, "HTML or XML"],
  ["", {}, "is empty"],
  ["Unauthorized", {}, "reads like a message"],
  ["Error 503", {}, "reads like a message"],
  ['{"message":"busy"}', JSON_TYPE, "is not a list"],
  ['{"ok":false}', JSON_TYPE, "reports a failure"],
  ['{"id":1}\n{"error":"lost the database"}', LINES_TYPE, "reports a failure"],
  ["[1,2", JSON_TYPE, "not valid JSON"],
  ["[true]", JSON_TYPE, "other than ids"],
  ["[1,null]", JSON_TYPE, "Item 2 has no id"],
  ["[1.79e+18]", JSON_TYPE, "scientific notation"],
  ['[{"a":1,"b":2}]', JSON_TYPE, "`upstream.idColumn`"],
])("%j is no list of ids", async (body, headers, expected) => {
  expect(await said({ ids: PATH }, body, headers)).toContain(expected);
});

test.each([
  [206, "answer 200"],
  [401, "`token` or `headers`"],
  [404, "Check the path"],
  [503, "service's log"],
])("status %i is a gap whatever the body", async (status, remedy) => {
  expect(await said({ ids: PATH }, "[1]", JSON_TYPE, status)).toContain(remedy);
});

test("a redirect is not followed", async () => {
  let requests = 0;
  const connection = await serve((_request, response) => {
    requests++;
    response.writeHead(302, { location: "/elsewhere" }).end();
  });
  expect((await readFrom(connection, { ids: PATH })).said).toContain("Redirects are not followed");
  expect(requests).toBe(1);
});

test("an answer that breaks off is no shorter list", async () => {
  const connection = await serve((_request, response) => response.write("1\n2\n", () => response.destroy()));
  expect((await readFrom(connection, { ids: PATH })).said).toContain("no complete answer");
});

test("takes 100,000 ids, and refuses one more", async () => {
  const list = (length: number): string => JSON.stringify(Array.from({ length }, (_, index) => index));
  expect(await said({ ids: PATH }, list(100_000))).toHaveLength(100_000);
  expect(await said({ ids: PATH }, list(100_001))).toContain("more than 100,000 ids");
});

test("a refused port and a service that hangs are gaps", async () => {
  const refused = await readFrom({ kind: "http", url: `http://${await refusingAddress()}` }, { count: PATH });
  expect(refused.said).toMatch(/ECONNREFUSED.*`url`/);
  const { address } = await hangingServer();
  const hung = await readFrom({ kind: "http", url: `http://${address}` }, { count: PATH }, { callTimeout: "1s" });
  expect(hung.said).toContain("did not answer within");
});

test("cancelling ends the request", async () => {
  const cancel = new AbortController();
  let ended = false;
  const connection = await serve((_request, response) => {
    response.on("close", () => (ended = true));
    cancel.abort(new Error("cancelled"));
  });
  await expect(readFrom(connection, { count: PATH }, { cancel: cancel.signal })).rejects.toThrow("cancelled");
  await waitFor("the request to end", () => ended, { timeoutMs: 10_000 });
});
