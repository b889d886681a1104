import { type APIRequestContext, type APIResponse, expect, request, test } from "@playwright/test";
import { Validator } from "@seriousme/openapi-schema-validator";
import { errorSchema, OPERATIONS } from "@/app/_api/document";
import { signIn } from "../support/accounts";
import { Rowtrace } from "../support/rowtrace";
import { plant, type Planted } from "./planted";
import { DEAD_LINKS, furnish, LINKS, type Room } from "./room";
import { DOORS, type Reader, ROUTES, routesOfServer, type Visit } from "./routes";

const SEE_DETAIL: Reader[] = ["investigator", "investigatorToken", "engineerOfRun", "engineerOfIncident"];

let planted: Planted;
let rowtrace: Rowtrace;
let room: Room;
let anonymous: APIRequestContext;
let viewer: APIRequestContext;
/** Every marker that has reached each reader. */
const reached = new Map<Reader, Set<string>>();

test.describe.configure({ mode: "serial" });

test.beforeAll(async () => {
  planted = await plant();
  rowtrace = new Rowtrace(planted.config);
  await rowtrace.start();
  room = await furnish(rowtrace.url, planted);
  anonymous = await request.newContext({ baseURL: rowtrace.url });
  viewer = await request.newContext({ baseURL: rowtrace.url });
  await signIn(viewer, "viewer");
});

test.afterAll(async () => {
  await rowtrace.remove();
  await planted.cleanup();
});

const isDead = (reader: Reader): boolean => DEAD_LINKS.some((dead) => dead === reader);
const asOperation = (route: string): string => route.replace("/api/v1", "").replace(/\[(\w+)\]/g, "{$1}");

interface Way {
  reader: Reader;
  client: APIRequestContext;
  url: string;
  headers?: Record<string, string>;
}

/** Each way in which each reader can ask for an address. */
function waysTo(url: string): Way[] {
  const links = [...LINKS, ...DEAD_LINKS];
  const bearing = (reader: Reader, secret: string): Way => ({
    reader,
    client: anonymous,
    url,
    headers: { authorization: `Bearer ${secret}` },
  });
  // Under /s/ only the link counts, so an investigator's cookie must add nothing to it.
  const under = (address: string): Way[] =>
    links.flatMap((reader) =>
      [anonymous, room.investigator].map((client) => ({
        reader,
        client,
        url: address.replace("SECRET", room.links[reader]),
      })),
    );
  const members: Way[] = [
    { reader: "anonymous", client: anonymous, url },
    { reader: "viewer", client: viewer, url },
    { reader: "investigator", client: room.investigator, url },
  ];
  if (url.startsWith("/s/")) return [...members, ...under(url)];
  return [
    ...members,
    bearing("viewerToken", room.tokens.viewer),
    bearing("investigatorToken", room.tokens.investigator),
    ...links.map((reader) => bearing(reader, room.links[reader])),
    ...(url.startsWith("/api/") ? under(`/s/SECRET${url}`) : []),
  ];
}

async function ask(method: string, way: Way, data?: object, more: Record<string, string> = {}): Promise<APIResponse> {
  const headers = { ...way.headers, ...more };
  let response = await way.client.fetch(way.url, { method, data, headers, maxRedirects: 0 });
  // Next sends a request for a page's React payload on to an address of its own.
  const next = response.headers().location;
  if (next?.includes("_rsc")) response = await way.client.fetch(next, { headers, maxRedirects: 0 });
  const text = `${JSON.stringify(response.headers())}\n${await response.text()}`;
  const found = (markers: Record<string, string>): string[] =>
    Object.entries(markers).flatMap(([name, marker]) => (text.includes(marker) ? [name] : []));
  const others = Object.entries({ ...room.links, ...room.tokens }).filter(([name]) => name !== way.reader);
  // The document names the fields of a run, and holds none.
  const detail = way.url.endsWith("openapi.json") ? [] : found(planted.detail);
  const forbidden = [
    ...found({ ...planted.secrets, ...Object.fromEntries(others) }),
    ...(SEE_DETAIL.includes(way.reader) ? [] : detail),
  ];
  expect.soft(forbidden, `what ${way.reader} got from ${method} ${way.url}`).toEqual([]);
  reached.set(way.reader, new Set([...(reached.get(way.reader) ?? []), ...detail]));
  return response;
}

function refusalFor({ reader, url }: Way, isPage: boolean): number {
  if (isDead(reader) || (isPage && url.startsWith("/s/"))) return 404;
  if (reader === "anonymous") return isPage ? 307 : 401;
  return 403;
}

async function expectDocumented(route: string, response: APIResponse): Promise<void> {
  const reply = OPERATIONS.find((operation) => operation.route === asOperation(route))?.replies[response.status()];
  const schema = response.status() >= 400 ? errorSchema : reply?.json;
  if (schema) {
    const body: unknown = await response.json();
    expect.soft(schema.safeParse(body).data, `${route} answers as documented`).toEqual(body);
  } else if (route.includes(" /api/")) {
    expect.soft(reply, `${route} documents ${response.status()}`).toBeDefined();
    expect.soft(reply?.file ?? [undefined]).toContain(response.headers()["content-type"]?.split(";")[0]);
  }
}

/** Whatever changes something shows in one of these. */
async function stateOfRoom(): Promise<string[]> {
  const paths = ["audit?limit=1", `incidents/${room.incident}`];
  return Promise.all(paths.map(async (path) => (await room.investigator.get(`/api/v1/${path}`)).text()));
}

async function walk(route: string, { open, urls, body, status = 200 }: Visit): Promise<void> {
  const [kind = "", pattern = ""] = route.split(" ");
  const isPage = kind === "PAGE";
  const method = isPage ? "GET" : kind;
  const data = body?.(room);
  for (const url of urls?.(room) ?? [pattern]) {
    const ways = waysTo(url);
    const visit = async (way: Way, expected: number): Promise<void> => {
      const response = await ask(method, way, data);
      expect.soft(response.status(), `${way.reader}: ${method} ${way.url}`).toBe(expected);
      if (!isPage) return expectDocumented(route, response);
      expect((await ask(method, way, undefined, { rsc: "1" })).headers()["content-type"]).toContain("x-component");
    };

    const before = await stateOfRoom();
    for (const way of ways.filter(({ reader }) => !open.includes(reader))) await visit(way, refusalFor(way, isPage));
    const admitted = ways.filter(({ reader }) => open.includes(reader));
    const [session] = admitted;
    if (method !== "GET" && session) {
      for (const from of [{ origin: "http://localhost:1" }, { "sec-fetch-site": "cross-site" }] as const) {
        expect.soft((await ask(method, session, data, from)).status(), `${route} from another site`).toBe(403);
      }
    }
    expect.soft(await stateOfRoom(), `${route} changes nothing for those it refuses`).toEqual(before);
    // A change can be made only once, so the session makes it.
    for (const way of method === "GET" ? admitted : admitted.slice(0, 1)) await visit(way, status);
  }
}

test("the walk knows every route that the server has", () => {
  expect(routesOfServer()).toEqual(Object.keys({ ...ROUTES, ...DOORS }).sort());
});

test("the OpenAPI document is valid, and has every route of the API", async () => {
  const document = (await (await anonymous.get("/api/v1/openapi.json")).json()) as { paths: Record<string, object> };
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  const documented = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const served = Object.keys({ ...ROUTES, ...DOORS }).filter((route) => route.includes(" /api/"));
  expect(documented.sort()).toEqual(served.map(asOperation).sort());
});

test("each route lets in only those whom it should, and gives each only what they may see", async () => {
  test.slow();
  // A link's first use goes into the audit log, whatever it asks for.
  for (const reader of LINKS) await anonymous.get(`/s/${room.links[reader]}`);
  for (const [route, visits] of Object.entries(ROUTES)) {
    for (const visit of [visits].flat()) await test.step(route, () => walk(route, visit));
  }
});

test("the doors give nothing away", async () => {
  for (const [route, statuses] of Object.entries(DOORS)) {
    const [kind = "", url = ""] = route.split(" ");
    for (const way of waysTo(url).filter(({ reader }) => !isDead(reader))) {
      const response = await ask(kind === "PAGE" ? "GET" : kind, way, kind === "POST" ? {} : undefined);
      expect.soft(statuses, `${way.reader}: ${route}`).toContain(response.status());
    }
  }
});

test("the markers did reach those who may see them, so their absence elsewhere means something", () => {
  const all = Object.keys(planted.detail).sort();
  const got = (reader: Reader): string[] => [...(reached.get(reader) ?? [])].sort();
  expect([got("investigator"), got("engineerOfIncident")]).toEqual([all, all]);
  expect(got("engineerOfRun")).toEqual(all.filter((name) => name !== "note"));
});

test("the server's output holds no marker, link or token", () => {
  const markers = Object.values({ ...planted.detail, ...planted.secrets, ...room.links, ...room.tokens });
  expect(rowtrace.output).toContain("Dashboard");
  expect(markers.filter((marker) => rowtrace.output.includes(marker))).toEqual([]);
});
