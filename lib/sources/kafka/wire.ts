import net from "node:net";
import Broker from "kafkajs/src/broker/index.js";
import ConnectionPool, { type ProtocolCall } from "kafkajs/src/network/connectionPool.js";
import { createErrorFromCode } from "kafkajs/src/protocol/error.js";
import { requests } from "kafkajs/src/protocol/requests/index.js";
import type { KafkaConnection } from "@/lib/model/pipeline";
import { untilAborted } from "../recorder";
import { messageOf, SourceError } from "../source-error";
import { OWN_REQUESTS } from "./own-requests";
import { patchKafkajs } from "./patches";
import { API_KEYS, type Answers } from "./protocol";

const CONNECT_TIMEOUT_MS = 5000;

const quiet = (): void => undefined;
const silentLogger = { info: quiet, warn: quiet, error: quiet, debug: quiet, namespace: () => silentLogger };

/** Throws for any error code but 0. `about` names what was asked for, such as "topic orders". */
export function failOnError(code: number, about: string): void {
  if (code === 0) return;
  const { type, message } = createErrorFromCode(code);
  const remedy = type.endsWith("AUTHORIZATION_FAILED")
    ? `Allow Rowtrace's user to describe ${about}. A topic also needs Read and DescribeConfigs.`
    : "Check the brokers' health, then run again.";
  throw new SourceError(`Kafka answered ${type} (${code}) for ${about}: ${message}.`, remedy);
}

export class UnsupportedRequest extends SourceError {}

function callOf(broker: Broker, api: keyof Answers, args: object): ProtocolCall {
  const apiKey = API_KEYS[api];
  const own = OWN_REQUESTS[api];
  if (!own) return broker.lookupRequest(apiKey, requests[api])(args);
  const { minVersion = Infinity, maxVersion = -1 } = broker.versions[apiKey] ?? {};
  if (own.version < minVersion || own.version > maxVersion) {
    throw new UnsupportedRequest(`It does not take version ${own.version} of ${api}.`, "Ask with Kafka's own tools.");
  }
  return {
    request: { apiKey, apiVersion: own.version, apiName: api, encode: () => own.encode(args as never) },
    response: { decode: (payload) => Promise.resolve(own.decode(payload)), parse: (decoded) => decoded },
  };
}

/**
 * Sends single requests to single brokers. kafkajs's admin and consumer are left out on purpose: they can join a
 * group, commit and create topics, and one partition without a leader makes them fail for all the others.
 */
export class KafkaWire {
  readonly #bootstrap: string[];
  readonly #brokers = new Map<string, Promise<Broker>>();
  readonly #sockets = new Set<net.Socket>();
  #closed = false;

  constructor(connection: KafkaConnection) {
    patchKafkajs();
    this.#bootstrap = connection.brokers;
  }

  /** The answer is as decoded: the caller looks at the error codes, which may differ between partitions. */
  async send<Api extends keyof Answers>(
    address: string,
    api: Api,
    args: object,
    signal: AbortSignal,
  ): Promise<Answers[Api]> {
    const exchange = async (): Promise<unknown> => {
      const broker = await this.#connected(address);
      const { request, response } = callOf(broker, api, args);
      return broker.connectionPool.send({ request, response: { decode: response.decode, parse: (raw) => raw } });
    };
    try {
      return (await untilAborted(exchange(), signal)) as Answers[Api];
    } catch (error) {
      if (error instanceof UnsupportedRequest) throw error;
      this.#brokers.delete(address);
      signal.throwIfAborted();
      throw new SourceError(
        `Kafka at ${address} did not answer: ${messageOf(error)}.`,
        `Check that the broker is up and that ${address} is a plaintext listener that can be reached from here.`,
      );
    }
  }

  /** Asks all the configured brokers at once, so that a dead one costs no time. */
  async sendToAny<Api extends keyof Answers>(api: Api, args: object, signal: AbortSignal): Promise<Answers[Api]> {
    try {
      return await Promise.any(this.#bootstrap.map((address) => this.send(address, api, args, signal)));
    } catch (error) {
      throw (error as AggregateError).errors[0];
    }
  }

  close(): void {
    this.#closed = true;
    // With an error, kafkajs also gives up the requests and timers that wait on the socket.
    for (const socket of this.#sockets) socket.destroy(new Error("the run is over"));
  }

  #connected(address: string): Promise<Broker> {
    const known = this.#brokers.get(address);
    if (known) return known;
    const split = address.lastIndexOf(":");
    const connectionPool = new ConnectionPool({
      host: address.slice(0, split).replace(/^\[|\]$/g, ""),
      port: Number(address.slice(split + 1)),
      clientId: "rowtrace",
      logger: silentLogger,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      enforceRequestTimeout: false,
      socketFactory: (to: { host: string; port: number; onConnect: () => void }) => this.#open(to),
    });
    const broker = new Broker({ connectionPool, logger: silentLogger, allowAutoTopicCreation: false });
    const connecting = broker.connect().then(() => broker);
    this.#brokers.set(address, connecting);
    return connecting;
  }

  #open({ host, port, onConnect }: { host: string; port: number; onConnect: () => void }): net.Socket {
    if (this.#closed) throw new Error("the run is over");
    const socket = net.connect({ host, port, noDelay: true }, onConnect);
    this.#sockets.add(socket);
    socket.once("close", () => this.#sockets.delete(socket));
    return socket;
  }
}
