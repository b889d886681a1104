import { createHash } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { LOOPBACK } from "../services/ports";

/** `rubbish` is no protocol at all. `nonsense` is framed as the protocol wants, with a body that means nothing. */
export const FAULTS = ["hang", "reset", "close", "crawl", "rubbish", "nonsense"] as const;
export type Fault = (typeof FAULTS)[number];

export type Protocol = "http" | "kafka" | "postgres" | "mysql";

export interface Strike {
  fault: Fault;
  /** How many replies get through first, over all connections. */
  after?: number;
  /** How many are spoiled. By default all the rest. */
  times?: number;
}

const CRAWL_MS = 400;
/** A reply that is not framed is taken to be whole after this much silence. */
const QUIET_MS = 30;
const MISSING_BYTES = 10;
const HTTP_NONSENSE = ['{"ok":true}', "<html><body>Please sign in</body></html>", "null", '{"data":[[', '[{"a":{}}]'];

const noise = (seed: number, length: number): Buffer =>
  createHash("shake128", { outputLength: length }).update(String(seed)).digest();

function nonsense(protocol: Protocol, reply: Buffer, seed: number): Buffer {
  if (protocol === "http") {
    const body = HTTP_NONSENSE[seed % HTTP_NONSENSE.length] ?? "";
    return Buffer.from(`HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  }
  // What stays: Kafka's length and correlation id, PostgreSQL's type and length, MySQL's length and sequence number.
  const header = reply.subarray(0, { kafka: 8, postgres: 5, mysql: 4 }[protocol]);
  return Buffer.concat([header, noise(seed, reply.length - header.length)]);
}

/** How Metadata and FindCoordinator spell a broker's address, in every version. */
export function advertised(port: number): Buffer {
  const bytes = Buffer.concat([Buffer.from(LOOPBACK), Buffer.alloc(4)]);
  bytes.writeInt32BE(port, LOOPBACK.length);
  return bytes;
}

export function onKafkaFrames(socket: net.Socket, take: (frame: Buffer) => void): void {
  let buffered = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    buffered = Buffer.concat([buffered, chunk]);
    while (buffered.length >= 4 && buffered.length >= 4 + buffered.readInt32BE()) {
      const end = 4 + buffered.readInt32BE();
      take(buffered.subarray(0, end));
      buffered = buffered.subarray(end);
    }
  });
}

/** Stands between Rowtrace and a server on loopback, and spoils the server's replies. */
export class FaultProxy {
  /** Null lets everything through. */
  strike: Strike | null = null;
  replies = 0;
  spoiled = 0;
  /** Rowtrace's connections that are open now. */
  readonly clients = new Set<net.Socket>();
  readonly #server = net.createServer({ noDelay: true }, (client) => {
    this.#relay(client);
  });

  private constructor(
    private readonly protocol: Protocol,
    private readonly targetPort: number,
  ) {}

  /** `target` is the server's address, of which only the port counts. */
  static async before(protocol: Protocol, target: string, strike: Strike | null = null): Promise<FaultProxy> {
    const proxy = new FaultProxy(protocol, Number(/:(\d+)\/?$/.exec(target)?.[1]));
    proxy.strike = strike;
    await once(proxy.#server.listen(0, LOOPBACK), "listening");
    return proxy;
  }

  get port(): number {
    return (this.#server.address() as net.AddressInfo).port;
  }

  get address(): string {
    return `${LOOPBACK}:${this.port}`;
  }

  get url(): string {
    return `http://${this.address}`;
  }

  async close(): Promise<void> {
    this.#server.close();
    for (const client of this.clients) client.destroy();
    await once(this.#server, "close");
  }

  #nextFault(): Fault | null {
    const { fault = null, after = 0, times = Infinity } = this.strike ?? {};
    if (this.replies++ < after || fault === null || this.spoiled >= times) return null;
    this.spoiled++;
    return fault;
  }

  #relay(client: net.Socket): void {
    const server = net.connect({ host: LOOPBACK, port: this.targetPort, noDelay: true });
    const { port } = this;
    let struck = false;
    this.clients.add(client);
    for (const socket of [client, server]) socket.on("error", () => undefined);
    client.on("data", (bytes) => server.write(bytes));
    client.on("close", () => {
      this.clients.delete(client);
      server.destroy();
    });
    server.on("close", () => {
      if (!struck) client.end();
    });

    if (this.protocol === "kafka") {
      const real = advertised(this.targetPort);
      onKafkaFrames(server, (frame) => {
        if (struck) return;
        // A client goes on to whatever address the broker advertises.
        for (let at = frame.indexOf(real); at >= 0; at = frame.indexOf(real, at + 1)) advertised(port).copy(frame, at);
        const fault = this.#nextFault();
        struck = fault !== null && fault !== "nonsense";
        if (fault) this.#spoil(client, fault, frame);
        else client.write(frame);
      });
      return;
    }
    let asked = true;
    let held: { chunks: Buffer[]; timer: NodeJS.Timeout } | null = null;
    client.on("data", () => (asked = true));
    server.on("data", (chunk: Buffer) => {
      const fault = asked && !struck ? this.#nextFault() : null;
      asked = false;
      if (fault) {
        struck = true;
        const chunks: Buffer[] = [];
        const timer = setTimeout(() => {
          held = null;
          this.#spoil(client, fault, Buffer.concat(chunks));
        }, QUIET_MS);
        held = { chunks, timer };
      }
      if (!struck) client.write(chunk);
      held?.chunks.push(chunk);
      held?.timer.refresh();
    });
  }

  #spoil(client: net.Socket, fault: Fault, reply: Buffer): void {
    if (client.destroyed) return;
    const most = reply.subarray(0, Math.max(1, reply.length - MISSING_BYTES));
    if (fault === "close") client.end(most);
    else if (fault === "reset") client.write(most, () => client.destroyed || client.resetAndDestroy());
    else if (fault === "rubbish") client.write(noise(this.replies, 300));
    else if (fault === "nonsense") client.write(nonsense(this.protocol, reply, this.replies));
    else if (fault === "crawl") {
      // Half comes at once, so that it is the body that crawls. Bytes keep coming, which defeats a limit on silence.
      let sent = most.length >> 1;
      client.write(most.subarray(0, sent));
      const timer = setInterval(() => client.write(most.subarray(sent, ++sent)), CRAWL_MS);
      client.on("close", () => {
        clearInterval(timer);
      });
    }
  }
}
