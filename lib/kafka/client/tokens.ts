import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { endingIn } from "@/lib/core/evidence/recorder";
import type { Redactor } from "@/lib/core/evidence/redaction";
import { messageOf, SourceError } from "@/lib/core/evidence/source-error";
import { basicAuthorization, request } from "@/lib/core/net/http-request";
import { learnTlsSecrets, NetworkError } from "@/lib/core/net/tls";
import { decodeText } from "@/lib/input/text";
import type { TokenSource } from "@/lib/model/connections";
import { clip } from "@/lib/wording/count";
import { fieldsOf } from "../records/json";

const MOST_BYTES = 2 ** 20;
// Shorter than a call's usual limit, so that a silent endpoint is not blamed on the broker.
const ENDPOINT_LIMIT_MS = 10_000;
const TOKEN = /^[!-~]+$/;
// The share of its life after which a token is not used for another sign-in.
const FRESH_FOR = 0.8;

type From<Kind> = Extract<TokenSource, { from: Kind }>;

interface Issued {
  token: string;
  /** Zero where it is not known. */
  lifetimeMs: number;
}

async function fromFile({ file }: From<"file">): Promise<Issued> {
  const remedy = "Check `sasl.tokenFile`, and whatever writes that file.";
  const bytes = await buffer(createReadStream(file, { end: MOST_BYTES })).catch((error: unknown) => {
    throw new SourceError(
      `The file with Kafka's token cannot be read (${String((error as NodeJS.ErrnoException).code)}).`,
      remedy,
    );
  });
  const token = bytes.length > MOST_BYTES ? "" : (decodeText(bytes)?.trim() ?? "");
  if (!TOKEN.test(token))
    throw new SourceError("The file with Kafka's token is empty, or holds more than a token.", remedy);
  return { token, lifetimeMs: 0 };
}

/** OAuth 2.0's client-credentials grant. */
async function fromEndpoint(source: From<"endpoint">, redactor: Redactor, signal: AbortSignal): Promise<Issued> {
  const { url, clientId, clientSecret, scope, audience, tls } = source;
  const name = `The token endpoint at ${new URL(url).origin}`;
  const authorization = basicAuthorization(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
  redactor.learn(authorization.slice("Basic ".length));
  const headers = { authorization, accept: "application/json", "content-type": "application/x-www-form-urlencoded" };
  const body = new URLSearchParams({
    grant_type: "client_credentials",
    ...(scope && { scope }),
    ...(audience && { audience }),
  }).toString();
  const { status, text } = await request(url, { method: "POST", headers, body, tls, name, signal }, MOST_BYTES).catch(
    (error: unknown) => {
      if (!(error instanceof NetworkError)) throw error;
      throw new SourceError(
        error.message,
        `${error.remedy} For this endpoint, those keys are \`sasl.tokenUrl\` and \`sasl.tls\`.`,
      );
    },
  );
  const { access_token: token, expires_in: seconds, error, error_description: description } = fieldsOf(text);
  if (status === 200 && typeof token === "string" && TOKEN.test(token))
    return { token, lifetimeMs: 1000 * Number(seconds) || 0 };

  const said = redactor.clean([error, description].filter((part) => typeof part === "string").join(": "));
  const keys =
    error === "invalid_scope" || error === "invalid_target"
      ? "`sasl.scope` and `sasl.audience`"
      : status === 401 || typeof error === "string"
        ? "`sasl.clientId` and `sasl.clientSecret`, and that the client may use the client-credentials grant"
        : "`sasl.tokenUrl`";
  throw new SourceError(`${name} gave no token: HTTP ${status}${said && `, ${clip(said, 300)}`}.`, `Check ${keys}.`);
}

async function fromAws({ region, keys, profile, roleArn }: From<"aws">): Promise<Issued> {
  // It brings much of AWS's SDK, which no other run should have to load.
  const signer = await import("aws-msk-iam-sasl-signer-js");
  const sign = () => {
    if (keys)
      return signer.generateAuthTokenFromCredentialsProvider({
        region,
        awsCredentialsProvider: () => Promise.resolve(keys),
      });
    if (profile) return signer.generateAuthTokenFromProfile({ region, awsProfileName: profile });
    if (roleArn)
      return signer.generateAuthTokenFromRole({ region, awsRoleArn: roleArn, awsRoleSessionName: "rowtrace" });
    return signer.generateAuthToken({ region });
  };
  const { token, expiryTime } = await sign().catch((error: unknown) => {
    throw new SourceError(
      `No token for MSK could be signed: ${messageOf(error).replace(/\.$/, "")}.`,
      "Give Rowtrace AWS credentials: a role on its machine or pod, `sasl.profile`, or `sasl.accessKeyId` and `sasl.secretAccessKey`.",
    );
  });
  return { token, lifetimeMs: expiryTime - Date.now() };
}

/** The OAUTHBEARER tokens of one run on one cluster. Sign-ins share one while it is fresh. */
export class Tokens {
  /** The one last handed out. */
  latest: string | null = null;
  #freshUntil = 0;
  #pending: Promise<string> | null = null;

  constructor(
    private readonly source: TokenSource,
    private readonly redactor: Redactor,
  ) {
    if (source.from === "config") redactor.learn(source.token);
    if (source.from === "aws")
      for (const key of ["secretAccessKey", "sessionToken"] as const) redactor.learn(source.keys?.[key] ?? null);
    if (source.from === "endpoint") {
      redactor.learn(source.clientSecret);
      learnTlsSecrets(source.tls, redactor);
    }
  }

  get(signal: AbortSignal): Promise<string> {
    if (this.latest !== null && performance.now() < this.#freshUntil) return Promise.resolve(this.latest);
    this.#pending ??= this.#renew(signal).finally(() => (this.#pending = null));
    return this.#pending;
  }

  async #renew(signal: AbortSignal): Promise<string> {
    const askedAt = performance.now();
    const { token, lifetimeMs } = await this.#issue(signal);
    this.redactor.learn(token);
    this.#freshUntil = askedAt + FRESH_FOR * lifetimeMs;
    return (this.latest = token);
  }

  #issue(signal: AbortSignal): Promise<Issued> {
    const { source } = this;
    if (source.from === "config") return Promise.resolve({ token: source.token, lifetimeMs: 0 });
    if (source.from === "file") return fromFile(source);
    if (source.from === "aws") return fromAws(source);
    const limit = AbortSignal.any([signal, AbortSignal.timeout(ENDPOINT_LIMIT_MS)]);
    return fromEndpoint(source, this.redactor, endingIn(ENDPOINT_LIMIT_MS, limit));
  }
}
