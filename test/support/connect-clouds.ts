import fs from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import https from "node:https";
import { readCertificates, readEndpoints } from "@/lab";
import { listen } from "./listener";

// Each stands in front of the lab's worker, and answers in the shapes that its API publishes.

export const KEY = { username: "CLOUDKEY", password: "cloud-s3cret" };
export const TOKEN = "t0ken/of+the=test";

type Config = Record<string, string>;
interface Part {
  state: string;
  worker_id: string;
  trace?: string;
}
interface Status {
  connector: Part;
  tasks: (Part & { id: number })[];
}
type Reply = [status: number, body: unknown, headers?: Record<string, string>];

async function fromWorker<T>(path: string): Promise<T> {
  return (await (await fetch(readEndpoints().connect.url + path)).json()) as T;
}

/** Serves HTTPS under the lab's CA until the test ends, and returns its origin. */
async function serve(answer: (request: IncomingMessage) => Promise<Reply>, wantsCertificate = false): Promise<string> {
  const { ca, server } = readCertificates();
  const [cert, key] = [fs.readFileSync(server.cert), fs.readFileSync(server.key)];
  const reply = (request: IncomingMessage, response: ServerResponse): void => {
    void answer(request).then(([status, body, headers]) =>
      response.writeHead(status, headers).end(JSON.stringify(body)),
    );
  };
  const options = { cert, key, ca: fs.readFileSync(ca), requestCert: wantsCertificate };
  return `https://${(await listen(https.createServer(options, reply))).address}`;
}

/** The worker's own API, behind a proxy that wants a client certificate and this Authorization. */
export function guardedWorker(authorization: string): Promise<string> {
  return serve(
    async ({ headers, url = "" }) =>
      headers.authorization === authorization
        ? [200, await fromWorker(url)]
        : [401, { error_code: 401, message: "No" }],
    true,
  );
}

export interface Managed {
  name: string;
  /** The worker's connector. Confluent Cloud runs one under its id, so this is the id unless `id` says otherwise. */
  connector: string;
  id?: string;
  config?: Config;
  status?: object;
}

/** Limits the first request, as it may any. */
export async function confluentCloud({ name, connector, id = connector, ...changes }: Managed): Promise<string> {
  const base = "/connect/v1/environments/env-1/clusters/lkc-1";
  const basic = `Basic ${btoa(`${KEY.username}:${KEY.password}`)}`;
  const error = (code: number, message: string): Reply => [code, { error: { code, message } }];
  let requests = 0;
  const origin = await serve(async ({ headers, url }) => {
    if (headers.authorization !== basic) return error(401, "Unauthorized");
    if (requests++ === 0) return [429, {}, { "retry-after": "1" }];
    const real = await fromWorker<Status>(`/connectors/${connector}/status`);
    const tasks = real.tasks.map(({ trace = "", ...task }) => ({ ...task, msg: trace }));
    const status = { name, type: "sink", connector: real.connector, tasks, ...changes.status };
    if (url === `${base}/connectors/${encodeURIComponent(name)}/status`) return [200, status];
    if (url !== `${base}/connectors?expand=info,status,id`) return error(404, "Not found");
    const own = await fromWorker<Config>(`/connectors/${connector}/config`);
    const config = {
      ...Object.fromEntries(Object.entries(own).filter(([key]) => !key.startsWith("errors.deadletterqueue."))),
      ...{ name, "connector.class": "ClickHouseSink", "input.data.format": "JSON", "max.poll.records": "500" },
      ...{ password: "****************", "kafka.api.key": "****************", "kafka.api.secret": "****************" },
      ...changes.config,
    };
    return [200, { [name]: { id: { id, id_type: "ID" }, info: { name, type: "sink", config }, status } }];
  });
  return origin + base;
}

export async function aiven(name: string): Promise<string> {
  const base = "/v1/project/shop/service/events";
  const origin = await serve(async ({ headers, url }) => {
    if (headers.authorization !== `aivenv1 ${TOKEN}`) return [403, { errors: [], message: "Invalid token" }];
    if (url === `${base}/connectors`) {
      const config = await fromWorker<Config>(`/connectors/${name}/config`);
      const failed = [{ name: "broken", config: { name: "broken", "connector.class": "X" }, error: "No plugin X" }];
      return [200, { connectors: [{ name, config, plugin: {}, tasks: [] }], failed_connectors: failed }];
    }
    if (url !== `${base}/connectors/${name}/status`) return [404, { errors: [], message: "Not found" }];
    const { connector, tasks } = await fromWorker<Status>(`/connectors/${name}/status`);
    return [
      200,
      { status: { state: connector.state, tasks: tasks.map(({ id, state }) => ({ id, state, trace: "" })) } },
    ];
  });
  return origin + base;
}
