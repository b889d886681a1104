import fs from "node:fs";
import { z } from "zod";
import { labPath } from "./paths";

const keyPair = z.object({ cert: z.string(), key: z.string() });

/** The broker's other listeners, each as host:port, and the account for PLAIN and SCRAM. */
const secureKafka = z.object({
  /** Requires a client certificate. */
  ssl: z.string(),
  /** PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER. */
  saslSsl: z.string(),
  /** PLAIN, and SCRAM-SHA-512 with sessions of two seconds. */
  saslPlaintext: z.string(),
  /** Plaintext. It advertises a port that nothing listens on. */
  misadvertised: z.string(),
  username: z.string(),
  password: z.string(),
});
export type SecureKafka = z.infer<typeof secureKafka>;

const endpointsSchema = z.object({
  kafka: z.object({ brokers: z.array(z.string()), secure: secureKafka.optional() }),
  connect: z.object({
    url: z.string(),
    sinkClass: z.string(),
    /** The folder of the real connector, or null for the stand-in. */
    sinkPlugin: z.string().nullable(),
  }),
  clickhouse: z.object({
    url: z.string(),
    username: z.string(),
    password: z.string(),
    /** The first node, through a TLS terminator that has the lab's server certificate. */
    httpsUrl: z.string().optional(),
    /** Sends each request to another node. Only where the nodes are replicas. */
    balancerUrl: z.string().optional(),
    cluster: z.string(),
    nodes: z.array(z.string()),
    reader: z.object({ username: z.string(), password: z.string() }),
  }),
  /** Paths of PEM files: the private authority, and what it issued for the servers and for CN=rowtrace. */
  certificates: z.object({ ca: z.string(), server: keyPair, client: keyPair }).optional(),
  /** The file holds one line, fit for `java -cp`, with the broker, Connect, MirrorMaker and Kafka's tools. */
  java: z.object({ classpathFile: z.string() }),
});

export type Endpoints = z.infer<typeof endpointsSchema>;

const file = (): string => labPath("endpoints.json");

/** The file is written last by `up` and removed first by `down`; a damaged one counts as absent. */
export function findEndpoints(): Endpoints | undefined {
  try {
    return endpointsSchema.parse(JSON.parse(fs.readFileSync(file(), "utf8")));
  } catch {
    return undefined;
  }
}

export function readEndpoints(): Endpoints {
  const endpoints = findEndpoints();
  if (!endpoints) throw new Error(`No lab is up in ${labPath()}. Start it with: npm run lab -- up`);
  return endpoints;
}

/** A lab that an earlier version started goes on serving, and lacks the optional parts. */
function present<T>(part: T | undefined, what: string): T {
  if (part !== undefined) return part;
  throw new Error(`The lab in ${labPath()} has no ${what}. Start it again: npm run lab -- down && npm run lab -- up`);
}

export function readCertificates(): NonNullable<Endpoints["certificates"]> {
  return present(readEndpoints().certificates, "certificates");
}

export function readClickHouseHttpsUrl(): string {
  return present(readEndpoints().clickhouse.httpsUrl, "HTTPS address for ClickHouse");
}

export function readSecureKafka(): SecureKafka {
  return present(readEndpoints().kafka.secure, "secure Kafka listeners");
}

export function writeEndpoints(endpoints: Endpoints): void {
  fs.writeFileSync(file(), `${JSON.stringify(endpoints, null, 2)}\n`, { mode: 0o600 });
}

export function removeEndpoints(): void {
  fs.rmSync(file(), { force: true });
}
