import { randomBytes } from "node:crypto";
import fs from "node:fs";
import type { SecureKafka } from "../endpoints";
import { servicePath } from "../paths";
import type { Certificates } from "./certificates";
import { freePort, LOOPBACK } from "./ports";

const USERNAME = "rowtrace";
const SCRAM = ["SCRAM-SHA-256", "SCRAM-SHA-512"];
const SHORT_SESSION_MS = 2000;

export interface Listener {
  name: string;
  protocol: string;
  address: string;
  advertised?: string;
}

/** What a broker gets besides its plaintext listener. */
export interface Security {
  listeners: Listener[];
  properties: Record<string, string | number>;
  formatArguments: string[];
  endpoints: SecureKafka;
}

function saslProperties(listener: string, mechanisms: string[], password: string): Record<string, string> {
  const loginOf = (mechanism: string): string => {
    if (mechanism === "PLAIN") return `plain.PlainLoginModule required user_${USERNAME}="${password}"`;
    // With no validator named, Kafka takes unsigned JWTs, and checks their subject and expiry.
    if (mechanism === "OAUTHBEARER") return "oauthbearer.OAuthBearerLoginModule required";
    return "scram.ScramLoginModule required";
  };
  return Object.fromEntries([
    [`listener.name.${listener}.sasl.enabled.mechanisms`, mechanisms.join()],
    ...mechanisms.map((mechanism): [string, string] => [
      `listener.name.${listener}.${mechanism.toLowerCase()}.sasl.jaas.config`,
      `org.apache.kafka.common.security.${loginOf(mechanism)};`,
    ]),
  ]);
}

export async function planSecurity({ ca, server }: Certificates): Promise<Security> {
  const address = async (): Promise<string> => `${LOOPBACK}:${await freePort()}`;
  const endpoints = {
    ssl: await address(),
    saslSsl: await address(),
    saslPlaintext: await address(),
    misadvertised: await address(),
    username: USERNAME,
    password: randomBytes(12).toString("hex"),
  };
  const { password } = endpoints;
  const keystore = servicePath("certificates", "kafka-keystore.pem");
  fs.writeFileSync(keystore, [server.key, server.cert].map((file) => fs.readFileSync(file, "utf8")).join(""));
  return {
    endpoints,
    listeners: [
      { name: "SSL", protocol: "SSL", address: endpoints.ssl },
      { name: "SASL_SSL", protocol: "SASL_SSL", address: endpoints.saslSsl },
      { name: "SASL_PLAINTEXT", protocol: "SASL_PLAINTEXT", address: endpoints.saslPlaintext },
      { name: "MISADVERTISED", protocol: "PLAINTEXT", address: endpoints.misadvertised, advertised: await address() },
    ],
    formatArguments: SCRAM.flatMap((name) => ["--add-scram", `${name}=[name=${USERNAME},password=${password}]`]),
    properties: {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.location": keystore,
      "ssl.truststore.type": "PEM",
      "ssl.truststore.location": ca,
      "listener.name.ssl.ssl.client.auth": "required",
      ...saslProperties("sasl_ssl", ["PLAIN", ...SCRAM, "OAUTHBEARER"], password),
      ...saslProperties("sasl_plaintext", ["PLAIN", "SCRAM-SHA-512"], password),
      // A session then ends with its token.
      "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
      "listener.name.sasl_plaintext.scram-sha-512.connections.max.reauth.ms": SHORT_SESSION_MS,
      "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      // Whoever comes in by a plaintext listener: the controller, Connect and the lab itself.
      "super.users": "User:ANONYMOUS",
    },
  };
}
