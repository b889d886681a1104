import type { TlsSettings } from "@/lib/model/connections";
import type { Redactor } from "../evidence/redaction";
import { messageOf, PlainError } from "../evidence/source-error";

export interface TlsOptions {
  rejectUnauthorized: true;
  ca?: string;
  cert?: string;
  key?: string;
  passphrase?: string;
  servername?: string;
}

/** For `tls.connect` and all that wraps it. Verification is named, so NODE_TLS_REJECT_UNAUTHORIZED cannot end it. */
export function tlsOptions(tls?: TlsSettings | null): TlsOptions {
  const { ca, client, servername } = tls ?? {};
  return {
    rejectUnauthorized: true,
    ...(ca && { ca }),
    ...(client && { cert: client.cert, key: client.key }),
    ...(client?.passphrase && { passphrase: client.passphrase }),
    ...(servername && { servername }),
  };
}

/** The files for a command to paste. PEM text that the config holds itself gets a name to save it under. */
export function pemFiles(tls: TlsSettings | null | undefined): TlsSettings["files"] {
  return {
    ...(tls?.ca && { ca: tls.files.ca ?? "ca.pem" }),
    ...(tls?.client && { cert: tls.files.cert ?? "client.pem", key: tls.files.key ?? "client.key" }),
  };
}

export function learnTlsSecrets(tls: TlsSettings | null | undefined, redactor: Redactor): void {
  redactor.learn(tls?.client?.passphrase ?? null);
}

/** Who was called, and how. */
export interface Peer {
  /** As a sentence starts: "ClickHouse at https://db:8443". */
  name: string;
  /** The config key that holds the address. With `url` the scheme turns TLS on, and with the others `tls` does. */
  addressKey: "url" | "brokers" | "host";
  encrypted: boolean;
  tls?: TlsSettings | null;
  /** A sentence on the usual ports, added where the port may be wrong. */
  ports?: string;
}

export type NetworkFault = (typeof SIGNS)[number][0] | "wants-tls" | "other";

export class NetworkError extends PlainError {
  constructor(
    readonly fault: NetworkFault,
    message: string,
    remedy: string,
  ) {
    super(message, remedy);
  }
}

// Drivers wrap Node's errors, and some keep only the code and some only the words. The first that fits decides.
const SIGNS = [
  ["client-certificate", /alert[ _](certificate[ _]\w+|(bad|unsupported)[ _]certificate|unknown[ _]ca)/i],
  ["wrong-name", /ERR_TLS_CERT_ALTNAME_INVALID|does not match certificate's altnames/],
  ["expired", /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|certificate (has expired|is not yet valid)/],
  ["unknown-ca", /self[ _-]signed[ _]cert|unable[ _]to[ _](verify|get[ _](local )?issuer)|CERT_UNTRUSTED/i],
  ["unknown-ca", /CERT_SIGNATURE_FAILURE|certificate signature failure|INVALID_CA\b/],
  ["not-tls", /wrong[ _]version[ _]number|packet[ _]length[ _]too[ _]long|unknown[ _]protocol/i],
  ["not-tls", /before secure TLS connection was established|does not support (SSL|secure) connection/],
  ["handshake", /ERR_SSL_|SSL routines|\bEPROTO\b/],
  ["not-http", /\bHPE_/],
  ["refused", /ECONNREFUSED/],
  ["unknown-host", /ENOTFOUND|EAI_AGAIN|EAI_FAIL/],
  ["unreachable", /ETIMEDOUT|EHOSTUNREACH|ENETUNREACH/],
  ["closed", /ECONNRESET|EPIPE|socket hang up|other side closed|Closed connection/],
] as const;

function signsOf(error: unknown, depth = 0): string {
  if (!(error instanceof Error) || depth > 5) return "";
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  return `${String((error as NodeJS.ErrnoException).code)} ${error.message} ${signsOf(inner, depth + 1)}`;
}

function faultOf(error: unknown, { encrypted }: Peer): NetworkFault {
  const signs = signsOf(error);
  const fault = SIGNS.find(([, sign]) => sign.test(signs))?.[0] ?? "other";
  // A TLS server that gets plain text may answer with an alert record, whose first two bytes are these.
  const packet: unknown = error instanceof Error ? Reflect.get(error, "rawPacket") : undefined;
  return !encrypted && Buffer.isBuffer(packet) && packet.toString("hex", 0, 2) === "1503" ? "wants-tls" : fault;
}

/** A failure to connect, as a cause and a fix. Pass `fault` where the caller's protocol has shown what it is. */
export function networkError(error: unknown, peer: Peer, fault: NetworkFault = faultOf(error, peer)): NetworkError {
  const said = messageOf(error);
  // OpenSSL's messages begin with addresses and end with its own source files.
  const detail = (/SSL routines:[^:]*:([^:]+)/.exec(said)?.[1] ?? said).trim().replace(/\.$/, "").slice(0, 300);
  const [cause, fix] = wordsFor(peer, detail)[fault];
  return new NetworkError(fault, `${peer.name} ${cause}.`, fix.trim());
}

function wordsFor(peer: Peer, detail: string): Record<NetworkFault, [cause: string, fix: string]> {
  const { addressKey, encrypted, tls, ports = "" } = peer;
  const address = `the connection's \`${addressKey}\``;
  const port = addressKey === "host" ? "the connection's `host` and `port`" : `the port in ${address}`;
  const turnOn = addressKey === "url" ? `start ${address} with https://` : "add `tls: true` to the connection";
  const turnOff = addressKey === "url" ? `start ${address} with http://` : "remove `tls` from the connection";
  const giveCertificate = "set `tls.cert` and `tls.key` on the connection";
  const aboutCertificate = tls?.client
    ? "Check that it trusts the CA of `tls.cert`"
    : `If it wants a client certificate, ${giveCertificate}`;
  const whyClosed = encrypted ? aboutCertificate : `If that port expects TLS, ${turnOn}`;
  return {
    "unknown-ca": [
      `has a certificate from an unknown certificate authority (${detail})`,
      tls?.ca
        ? "The connection's `tls.ca` did not sign it. Name the CA that did, with any intermediate certificates."
        : "Set `tls: { ca: FILE }` on the connection, with the PEM certificate of the CA that signed it.",
    ],
    "wrong-name": [
      `has a certificate for another name (${detail.replace(/^.*?altnames: |:$/g, "")})`,
      `Use one of the certificate's names in ${address}, or set \`tls.servername\` to one.`,
    ],
    expired: [
      `has a certificate that ${/not.yet/i.test(detail) ? "is not valid yet" : "has expired"}, or its CA has`,
      "Renew the certificate. If its dates are right, check this machine's clock.",
    ],
    "client-certificate": tls?.client
      ? [
          `refused the client certificate (${detail})`,
          "Set `tls.cert` to one that has not expired and is signed by a CA that the server trusts.",
        ]
      : [`wants a client certificate (${detail})`, `Have one issued, and ${giveCertificate}.`],
    "not-tls": [`does not speak TLS on that port (${detail})`, `Use its TLS port, or ${turnOff}. ${ports}`],
    "wants-tls": ["expects TLS on that port, and was sent plain text", `To use TLS, ${turnOn}. ${ports}`],
    handshake: [`broke off the TLS handshake (${detail})`, `${aboutCertificate}. It must offer TLS 1.2 or later.`],
    "not-http": ["answered with something other than HTTP", `Check ${port}. ${ports}`],
    refused: [
      `did not answer: nothing listens on that port (${detail})`,
      `Check that it is up, and check ${port}. ${ports}`,
    ],
    "unknown-host": [
      `did not answer: its host name is unknown here (${detail})`,
      `Check the name in ${address}, and that this machine's DNS knows it.`,
    ],
    unreachable: [
      `did not answer: it cannot be reached from here (${detail})`,
      `Check ${address}, and that firewalls and IP allow-lists let this machine in.`,
    ],
    closed: [
      `did not answer: it closed the connection (${detail})`,
      `${whyClosed}. Otherwise check that it is up. ${ports}`,
    ],
    other: [`did not answer: ${detail}`, `Check that it is up and that ${address} is right.`],
  };
}
