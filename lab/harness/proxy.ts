import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { LOOPBACK } from "../services/ports";
import { waitFor } from "../wait";
import { orders, PARTITIONS } from "./orders";
import type { Pipeline } from "./pipeline";

/** An insert that went on to ClickHouse, and whose answer the sink will never get. */
export interface HeldInsert {
  /** Answers in the server's place, as a load balancer does when its patience ends. */
  answerWith: (status: number, text: string) => void;
}

/** Stands between a sink and ClickHouse, so that network faults need no switch in the sink. */
export class SinkProxy {
  private readonly server = http.createServer((request, response) => {
    this.forward(request, response);
  });
  private readonly traps: { tokenPrefix: string; caught?: HeldInsert }[] = [];
  private requests = 0;

  constructor(private readonly target: string) {}

  /** Starts listening, and returns the address to give the sink. */
  async open(): Promise<string> {
    // Closing an idle connection just as the sink reuses it would be a fault that nobody asked for.
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, LOOPBACK), "listening");
    return `http://${LOOPBACK}:${(this.server.address() as AddressInfo).port}`;
  }

  /** Withholds the answer to the next insert of this partition. The function returned waits for that insert. */
  holdNextInsert(topic: string, partition: number): () => Promise<HeldInsert> {
    const trap: (typeof this.traps)[number] = { tokenPrefix: `${topic}-${partition}-` };
    this.traps.push(trap);
    return () => waitFor(`an insert from partition ${partition} of ${topic}`, () => trap.caught);
  }

  /** Points the sink straight at ClickHouse, since the pipeline outlives this process. Produces until that holds. */
  async withdrawFrom(pipeline: Pipeline): Promise<void> {
    await pipeline.configureConnector({ sinkUrl: this.target });
    await waitFor("the sink to bypass the proxy", async () => {
      const before = this.requests;
      await pipeline.deliver(orders(PARTITIONS));
      return this.requests === before;
    });
    await this.close();
  }

  async close(): Promise<void> {
    if (!this.server.listening) return;
    this.server.close();
    this.server.closeAllConnections();
    await once(this.server, "close");
  }

  private forward(request: http.IncomingMessage, response: http.ServerResponse): void {
    this.requests++;
    const path = request.url ?? "/";
    const token = new URL(path, this.target).searchParams.get("insert_deduplication_token") ?? "";
    const trap = this.traps.find(({ tokenPrefix, caught }) => !caught && token.startsWith(tokenPrefix));
    // The sink asks for progress headers, and a slow insert piles up many of them.
    const options = { path, method: request.method, headers: request.headers, agent: false, maxHeaderSize: 1 << 20 };
    const upstream = http.request(this.target, options, (answer) => {
      if (trap) answer.resume();
      else answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    upstream.on("error", () => response.destroy());
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
    if (trap) trap.caught = { answerWith: (status, text) => response.writeHead(status).end(text) };
  }
}
