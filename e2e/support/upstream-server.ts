import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";

export interface UpstreamServer {
  url: string;
  /** The query of each request so far. */
  asked: Record<string, string>[];
  close: () => Promise<void>;
}

/** An application's endpoint that lists what it produced, with the ids as bare JSON numbers. */
export async function startUpstreamServer(ids: string[]): Promise<UpstreamServer> {
  const asked: UpstreamServer["asked"] = [];
  const server = http.createServer((request, response) => {
    asked.push(Object.fromEntries(new URL(request.url ?? "", "http://127.0.0.1").searchParams));
    response.writeHead(200, { "content-type": "application/json" }).end(`[${ids.join(",")}]`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    asked,
    close: async () => {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}
