import http from "node:http";
import https from "node:https";
import { ANSWERS, type RegistryAnswers } from "./encoded";
import { listen } from "./listener";

export interface MockRegistry {
  url: string;
  /** The method and the address of each request. */
  requests: string[];
}

interface Options {
  answers?: RegistryAnswers;
  /** The Authorization header without which it answers 401. */
  authorization?: string;
  /** Answers in the registry's place. */
  instead?: (response: http.ServerResponse) => void;
  tls?: { cert: Buffer; key: Buffer };
}

/** The reads of Confluent's published Schema Registry API, on loopback until the current test ends. */
export async function mockRegistry(options: Options = {}): Promise<MockRegistry> {
  const { answers = ANSWERS, authorization, instead, tls } = options;
  const requests: string[] = [];
  const handle: http.RequestListener = ({ method = "", url = "", headers }, response) => {
    requests.push(`${method} ${url}`);
    const send = (status: number, body: unknown): void => {
      response.writeHead(status, { "content-type": "application/vnd.schemaregistry.v1+json" });
      response.end(JSON.stringify(body));
    };
    const [path = ""] = url.split("?");
    if (instead) instead(response);
    else if (headers.authorization !== authorization) send(401, { error_code: 401, message: "Unauthorized" });
    else if (Object.hasOwn(answers, path)) send(200, answers[path]);
    else if (/^\/(schemas|subjects)\//.test(path)) send(404, { error_code: 40403, message: "Schema not found" });
    else send(404, { error_code: 404, message: "HTTP 404 Not Found" });
  };
  const { address } = await listen(tls ? https.createServer(tls, handle) : http.createServer(handle));
  return { url: `${tls ? "https" : "http"}://${address}`, requests };
}
