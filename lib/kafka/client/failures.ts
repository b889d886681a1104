import { SourceError } from "@/lib/core/evidence/source-error";
import { NetworkError, networkError, type NetworkFault, type Peer } from "@/lib/core/net/tls";
import type { KafkaConnection } from "@/lib/model/connections";
import { NoGreeting, type Link } from "./link";
import { choiceOf, NO_USABLE_MECHANISM, offerOf } from "./sasl";

const TLS_ALERT = "1503";
const OUT_OF_REACH = new Set<NetworkFault>(["refused", "unknown-host", "unreachable"]);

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
