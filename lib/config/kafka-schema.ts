import { z } from "zod";
import type { KafkaConnection, KafkaSasl, TokenSource } from "@/lib/model/connections";
import { tls } from "./tls-schema";
import { brokers, expecting, flag, httpUrl, secret, section, text } from "./values";

const SASL = 'sasl: { mechanism: scram-sha-512, username: rowtrace, password: "${KAFKA_PASSWORD}" }';
const MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512", "oauthbearer", "aws-msk-iam"] as const;
const EXTENSIONS = "extensions: { logicalCluster: lkc-abc123 }";

const EXAMPLES = {
  username: "username: rowtrace",
  password: 'password: "${KAFKA_PASSWORD}"',
  token: 'token: "${KAFKA_TOKEN}"',
  tokenFile: "tokenFile: /run/secrets/kafka-token",
  tokenUrl: 'tokenUrl: "https://login.example.com/oauth/token"',
  clientId: "clientId: rowtrace",
  clientSecret: 'clientSecret: "${KAFKA_CLIENT_SECRET}"',
  region: "region: eu-west-1",
  accessKeyId: 'accessKeyId: "${AWS_ACCESS_KEY_ID}"',
  secretAccessKey: 'secretAccessKey: "${AWS_SECRET_ACCESS_KEY}"',
};

const filled = (example: string) => secret.min(1, `This is empty. Write ${example}`);

const keys = section(SASL, {
  // Kafka's own files spell these in capitals.
  mechanism: z.preprocess(
    (value) => (typeof value === "string" ? value.trim().toLowerCase().replaceAll("_", "-") : value),
    z.enum(MECHANISMS, { error: expecting(`one of ${MECHANISMS.join(", ")}`, "mechanism: scram-sha-512") }),
  ),
  username: text(EXAMPLES.username).optional(),
  password: filled(EXAMPLES.password).optional(),
  token: text(EXAMPLES.token)
    .regex(/^[!-~]*$/, "This must be the token alone, with no Bearer and no spaces.")
    .optional(),
  tokenFile: text(EXAMPLES.tokenFile).optional(),
  tokenUrl: httpUrl(EXAMPLES.tokenUrl, "clientId and clientSecret").optional(),
  clientId: text(EXAMPLES.clientId).optional(),
  clientSecret: filled(EXAMPLES.clientSecret).optional(),
  scope: text("scope: kafka").optional(),
  audience: text("audience: kafka").optional(),
  tls,
  extensions: z
    .record(z.string(), text(EXTENSIONS).regex(/^[ -~]*$/, `This must be plain ASCII on one line: ${EXTENSIONS}`), {
      error: expecting("a set of names and values", EXTENSIONS),
    })
    .refine(
      (all) => Object.keys(all).every((name) => /^[A-Za-z]+$/.test(name) && name !== "auth"),
      `Each name must be letters only, and not auth: ${EXTENSIONS}`,
    )
    .optional(),
  region: text(EXAMPLES.region)
    .regex(/^[a-z\d-]*$/, `This must be an AWS region: ${EXAMPLES.region}`)
    .optional(),
  accessKeyId: text(EXAMPLES.accessKeyId).optional(),
  secretAccessKey: text(EXAMPLES.secretAccessKey).optional(),
  sessionToken: text('sessionToken: "${AWS_SESSION_TOKEN}"').optional(),
  profile: text("profile: production").optional(),
  roleArn: text('roleArn: "arn:aws:iam::123456789012:role/rowtrace"').optional(),
});
type Entry = z.output<typeof keys>;

/** Hands out the keys that one way of signing in uses, so that any other can be refused instead of ignored. */
class Picker {
  readonly #used = new Set(["mechanism"]);
  /** What the unused keys do not go with. */
  chosen: string;

  constructor(
    private readonly entry: Entry,
    private readonly ctx: z.RefinementCtx,
  ) {
    this.chosen = `mechanism: ${entry.mechanism}`;
  }

  may<Key extends keyof Entry>(key: Key): Entry[Key] {
    this.#used.add(key);
    return this.entry[key];
  }

  must(key: keyof typeof EXAMPLES): string {
    const value = this.may(key);
    if (value === undefined) this.refuse(key, `This is missing. Add ${EXAMPLES[key]}`);
    return value ?? "";
  }

  /** The first of these that is given. */
  oneOf<Key extends keyof Entry>(...candidates: Key[]): Key | undefined {
    const key = candidates.find((candidate) => this.entry[candidate] !== undefined);
    if (key) this.chosen += ` and ${key}`;
    return key;
  }

  refuse(key: string, message: string): void {
    this.ctx.addIssue({ code: "custom", path: [key], message });
  }

  refuseUnused(): void {
    for (const [key, value] of Object.entries<unknown>(this.entry)) {
      if (value !== undefined && !this.#used.has(key))
        this.refuse(key, `This is not used with ${this.chosen}. Remove it.`);
    }
  }
}

function tokenSource(pick: Picker): TokenSource {
  const key = pick.oneOf("token", "tokenFile", "tokenUrl", "clientId", "clientSecret");
  if (key === "token") return { from: "config", token: pick.must("token") };
  if (key === "tokenFile") return { from: "file", file: pick.must("tokenFile") };
  if (key === undefined) {
    pick.refuse("token", "This is missing. Add token, tokenFile, or tokenUrl with clientId and clientSecret.");
    return { from: "config", token: "" };
  }
  const client = { clientId: pick.must("clientId"), clientSecret: pick.must("clientSecret") };
  const [url, trust] = [pick.must("tokenUrl"), pick.may("tls")];
  if (trust && url.startsWith("http:"))
    pick.refuse(
      "tls",
      "The tokenUrl starts with http://, so nothing would be encrypted. Write https://, or remove tls.",
    );
  return { from: "endpoint", url, ...client, scope: pick.may("scope"), audience: pick.may("audience"), tls: trust };
}

function awsSource(pick: Picker): TokenSource {
  const base = { from: "aws", region: pick.must("region") } as const;
  const key = pick.oneOf("accessKeyId", "secretAccessKey", "sessionToken", "profile", "roleArn");
  if (key === undefined) return base;
  if (key === "profile" || key === "roleArn") return { ...base, [key]: pick.may(key) };
  const pair = { accessKeyId: pick.must("accessKeyId"), secretAccessKey: pick.must("secretAccessKey") };
  return { ...base, keys: { ...pair, sessionToken: pick.may("sessionToken") } };
}

function saslOf({ mechanism }: Entry, pick: Picker): KafkaSasl {
  if (mechanism === "aws-msk-iam") return { mechanism: "oauthbearer", source: awsSource(pick), extensions: {} };
  if (mechanism === "oauthbearer")
    return { mechanism, source: tokenSource(pick), extensions: pick.may("extensions") ?? {} };
  return { mechanism, username: pick.must("username"), password: pick.must("password") };
}

const sasl = keys.transform((entry, ctx) => {
  const pick = new Picker(entry, ctx);
  const settings = saslOf(entry, pick);
  if (entry.tls && settings.mechanism !== "oauthbearer") {
    pick.may("tls");
    pick.refuse("tls", "This belongs beside sasl, not under it. Indent it as brokers is.");
  }
  pick.refuseUnused();
  return settings;
});

export const kafkaConnection = section('events: { kind: kafka, brokers: ["127.0.0.1:9092"] }', {
  kind: z.literal("kafka"),
  brokers,
  tls,
  sasl: sasl.optional(),
  logDirs: flag.optional(),
});

const PUBLIC_AUTHORITIES = { ca: null, client: null, servername: null, files: {} };

export function buildKafka(name: string, entry: z.output<typeof kafkaConnection>): KafkaConnection {
  // MSK takes IAM over TLS only, and a signed token must never travel without it.
  const isIam = entry.sasl?.mechanism === "oauthbearer" && entry.sasl.source.from === "aws";
  const encryption = entry.tls ?? (isIam ? PUBLIC_AUTHORITIES : undefined);
  return {
    brokers: entry.brokers,
    ...(encryption && { tls: encryption }),
    ...(entry.sasl && { sasl: entry.sasl }),
    ...((encryption ?? entry.sasl) && { clientFile: name.replace(/^[.-]|[^\p{L}\p{N}._-]/gu, "_") }),
    ...(entry.logDirs === false && { skipsLogDirs: true }),
  };
}
