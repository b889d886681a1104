import net from "node:net";
import tls from "node:tls";
import Broker, { type ProtocolCall } from "kafkajs/src/broker/index.js";
import type Connection from "kafkajs/src/network/connection.js";
import ConnectionPool from "kafkajs/src/network/connectionPool.js";
import { requests } from "kafkajs/src/protocol/requests/index.js";
import { untilAborted } from "@/lib/core/evidence/recorder";
import { SourceError } from "@/lib/core/evidence/source-error";
import { NetworkError, networkError, tlsOptions, type NetworkFault, type Peer } from "@/lib/core/net/tls";
import type { KafkaConnection, TlsSettings } from "@/lib/model/connections";
import { decodeFetch, OLDEST_FETCH, OWN_REQUESTS } from "./own-requests";
import { NOT_KAFKA, silentLogger } from "./patches";
import { API_KEYS, type Ask, type Exchanges } from "./protocol";
import { choiceOf, NO_USABLE_MECHANISM, offerOf } from "./sasl";

const CONNECT_TIMEOUT_MS = 5000;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const TLS_ALERT = "1503";
const OUT_OF_REACH = new Set<NetworkFault>(["refused", "unknown-host", "unreachable"]);

export class UnsupportedRequest extends SourceError {}

/** The peer took the connection, and left the first request unanswered. */
class NoGreeting extends Error {}

/** How far a link got. What a failure means depends on it. */
type Phase = "connecting" | "securing" | "greeting" | "greeted" | "serving";

function fetchCall({ request }: ProtocolCall): ProtocolCall {
  if (request.apiVersion < OLDEST_FETCH) {
    throw new UnsupportedRequest("It is older than Kafka 0.11.", "Read the records with Kafka's own tools.");
  }
  return { request, response: { decode: (payload) => decodeFetch(payload, request.apiVersion) } };
}

function callOf(broker: Broker, api: keyof Exchanges, args: object): ProtocolCall {
  const apiKey = API_KEYS[api];
  const own = OWN_REQUESTS[api];
  if (api === "Fetch") return fetchCall(broker.lookupRequest(apiKey, requests[api])(args));
  if (!own) return broker.lookupRequest(apiKey, requests[api])(args);
  const { minVersion = Infinity, maxVersion = -1 } = broker.versions[apiKey] ?? {};
  if (own.version < minVersion || own.version > maxVersion) {
    throw new UnsupportedRequest(`It does not take version ${own.version} of ${api}.`, "Ask with Kafka's own tools.");
  }
  return {
    request: { apiKey, apiVersion: own.version, apiName: api, encode: () => own.encode(args as never) },
    response: own,
  };
}

/** One socket to one broker. It is never opened again: kafkajs would do so unseen, and without signing in. */
export class Link {
  phase: Phase = "connecting";
  /** As Node gave it. kafkajs keeps only its words. */
  socketError: Error | null = null;
  /** The first bytes that the peer sent. */
  greeting: Buffer = Buffer.alloc(0);
  readonly #broker: Broker;
  readonly #ended = new AbortController();
  #socket: net.Socket | null = null;
  #connection: Connection | null = null;

  constructor(
    readonly address: string,
    private readonly encryption: TlsSettings | undefined,
  ) {
    const split = address.lastIndexOf(":");
    const connectionPool = new ConnectionPool({
      host: address.slice(0, split).replace(/^\[|\]$/g, ""),
      port: Number(address.slice(split + 1)),
      clientId: "rowtrace",
      logger: silentLogger,
      connectionTimeout: CONNECT_TIMEOUT_MS + (encryption ? HANDSHAKE_TIMEOUT_MS : 0),
      enforceRequestTimeout: false,
      socketFactory: (to: { host: string; port: number; onConnect: () => void }) => this.#dial(to),
    });
    this.#broker = new Broker({ connectionPool, logger: silentLogger, allowAutoTopicCreation: false });
  }

  /** Fires when the socket is gone. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Connects, and learns which versions the broker speaks. A peer that has said nothing after `patienceMs` is given up. */
  async open(patienceMs: number | null = null): Promise<void> {
    const giveUp = (): void => {
      if (this.phase === "greeting" && this.greeting.length === 0) this.#socket?.destroy(new NoGreeting());
    };
    const timer = patienceMs === null ? undefined : setTimeout(giveUp, patienceMs);
    await untilAborted(this.#broker.connect(), this.ended).finally(() => {
      clearTimeout(timer);
    });
    this.#connection = this.#broker.connectionPool.pool[0] ?? null;
    this.phase = "greeted";
  }

  /** The answer is as decoded: the caller looks at the error codes, which may differ between partitions. */
  readonly ask: Ask = async (api, args) => {
    if (!this.#connection) throw new Error("Not connected");
    const { request, response } = callOf(this.#broker, api, args);
    const answer = await this.#connection
      .send({ request, response: { decode: response.decode, parse: (raw: unknown) => raw } })
      .catch((error: unknown) => {
        // A read past the end of the answer, in words that would mean nothing to an operator.
        throw error instanceof RangeError ? new Error(NOT_KAFKA) : error;
      });
    if (api !== "SaslHandshake" && api !== "SaslAuthenticate") this.phase = "serving";
    return answer as never;
  };

  close(): void {
    // With an error, kafkajs also gives up the requests and timers that wait on the socket.
    const error = new Error("the run is over");
    this.#socket?.destroy(error);
    this.#ended.abort(error);
  }

  #dial({ host, port, onConnect }: { host: string; port: number; onConnect: () => void }): net.Socket {
    this.ended.throwIfAborted();
    if (this.#socket) throw new Error("Closed connection");
    const ready = (): void => {
      this.phase = "greeting";
      onConnect();
    };
    // Proxies in front of hosted clusters pick the broker by this name, and Node does not send it unasked.
    const named = net.isIP(host) === 0 && { servername: host };
    const socket: net.Socket = this.encryption
      ? tls
          .connect({ host, port, ...named, ...tlsOptions(this.encryption) }, ready)
          .once("connect", () => (this.phase = "securing"))
      : net.connect({ host, port }, ready);
    socket.setNoDelay(true);
    socket.once("data", (bytes: Buffer) => (this.greeting = Buffer.from(bytes.subarray(0, 8))));
    socket.on("error", (error: Error) => (this.socketError ??= error));
    socket.once("close", () => {
      this.#ended.abort(this.socketError ?? new Error("Closed connection"));
    });
    return (this.#socket = socket);
  }
}

export const kafkaAt = (address: string): string => `Kafka at ${address}`;

export const isOutOfReach = (error: unknown): boolean => error instanceof NetworkError && OUT_OF_REACH.has(error.fault);

/** The length of an answer to ApiVersions, and the number of a connection's first request. */
const startsLikeKafka = (bytes: Buffer): boolean =>
  bytes.length === 8 && bytes.readInt32BE() > 4 && bytes.readInt32BE() < 2 ** 16 && bytes.readInt32BE(4) === 0;

/** Why a link failed, from how far it got and what the peer sent first. */
export function explain(error: unknown, link: Link, { brokers, tls }: KafkaConnection): SourceError {
  const { address, phase, greeting } = link;
  const name = kafkaAt(address);
  const peer: Peer = { name, addressKey: "brokers", encrypted: tls !== undefined, tls };
  const cause = link.socketError ?? error;

  if (cause instanceof NoGreeting) {
    return new SourceError(
      `${name} took the connection, and did not answer in Kafka's protocol.`,
      "Check that the port in the connection's `brokers` is a broker's listener. If it is, and the broker is only slow, raise `limits.callTimeout`.",
    );
  }
  if (phase === "greeting" && greeting.length > 0 && !startsLikeKafka(greeting)) {
    if (greeting.toString("hex", 0, 2) === TLS_ALERT) return networkError(cause, peer, "wants-tls");
    const speaks = greeting.toString("latin1").startsWith("HTTP/") ? "in HTTP" : "in another protocol";
    return new SourceError(
      `${name} answered ${speaks}, so that port is not a broker's.`,
      "Put the port of a broker's listener in the connection's `brokers`, and not that of Connect, a REST proxy or a registry.",
    );
  }
  if (phase === "greeted" || phase === "serving" || startsLikeKafka(greeting)) {
    return new SourceError(
      networkError(cause, peer).message,
      "Check that the broker is up, look at its log, and run again.",
    );
  }
  const failure = networkError(cause, peer);
  const timedOut = link.socketError === null && failure.fault === "other";
  if (timedOut && phase === "securing") {
    return new SourceError(
      `${name} took the connection, and did not answer the TLS handshake.`,
      "Check that the port in `brokers` is a TLS listener's, or remove `tls` from the connection.",
    );
  }
  const explained = timedOut && phase === "connecting" ? networkError(cause, peer, "unreachable") : failure;
  if (brokers.includes(address) || !isOutOfReach(explained)) return explained;
  return new SourceError(
    `The cluster advertises a broker at ${address}, which is not in the connection's \`brokers\`. ${explained.message}`,
    `If that broker is up, make ${address} reachable from here, or use a listener whose \`advertised.listeners\` address is.`,
  );
}

/** A SASL listener greets anyone, and hangs up on the first real request. */
export function saslRequired(address: string, offered: string[]): SourceError {
  const choice = choiceOf(offered);
  return new SourceError(
    `${kafkaAt(address)} requires SASL on that port, and the connection has none. It offers ${offerOf(offered)}.`,
    choice ? `Add \`sasl\` to the connection, with ${choice} as its \`mechanism\`.` : NO_USABLE_MECHANISM,
  );
}
