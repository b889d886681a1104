import scram256 from "kafkajs/src/broker/saslAuthenticator/scram256.js";
import scram512 from "kafkajs/src/broker/saslAuthenticator/scram512.js";
import Encoder from "kafkajs/src/protocol/encoder.js";
import { messageOf, SourceError } from "@/lib/core/evidence/source-error";
import type { KafkaSasl } from "@/lib/model/connections";
import { clip, listed } from "@/lib/wording/count";
import { silentLogger } from "./patches";
import type { Ask } from "./protocol";

// kafkajs's own sign-in drops the mechanisms that a broker offers, and takes a refused token for an accepted one.
// Only its SCRAM is used.

const UNSUPPORTED_MECHANISM = 33;
const NOT_A_SASL_LISTENER = 34;
const LENGTH_BYTES = 4;
const SEPARATOR = "\u0001";
const CONFIGURABLE = new Set(["plain", "scram-sha-256", "scram-sha-512", "oauthbearer"]);

const TOKEN_REMEDIES = {
  config: "Check that `sasl.token` has not expired, and has the issuer, audience and scope that the broker expects.",
  file: "Check that the token in `sasl.tokenFile` has not expired, and has the issuer, audience and scope that the broker expects.",
  endpoint:
    "Check that the broker trusts the issuer at `sasl.tokenUrl`, and check `sasl.scope`, `sasl.audience` and `sasl.extensions`.",
  aws: "Check `sasl.region`, and that the IAM policy of Rowtrace's role or user allows `kafka-cluster:Connect` on this cluster.",
};

/** Which of a listener's mechanisms to put in the config, as a clause. */
export function choiceOf(offered: string[]): string | null {
  const names = offered.map((name) => name.toLowerCase());
  const usable = names.includes("aws_msk_iam") ? ["aws-msk-iam"] : names.filter((name) => CONFIGURABLE.has(name));
  return usable.length > 0
    ? usable
        .toSorted()
        .map((name) => `\`${name}\``)
        .join(" or ")
    : null;
}

export const NO_USABLE_MECHANISM = "Use a listener that takes PLAIN, SCRAM, OAUTHBEARER or client certificates.";
export const offerOf = (offered: string[]): string => listed(offered.toSorted(), 8);

/** Asks for a mechanism that no broker has. Null for a listener without SASL. The broker then hangs up. */
export async function offeredMechanisms(ask: Ask): Promise<string[] | null> {
  const { errorCode, enabledMechanisms } = await ask("SaslHandshake", { mechanism: "NONE" });
  return errorCode === UNSUPPORTED_MECHANISM ? enabledMechanisms : null;
}

async function agreeOn(mechanism: string, ask: Ask, who: string): Promise<void> {
  const { errorCode, enabledMechanisms: offered } = await ask("SaslHandshake", { mechanism });
  if (errorCode === 0) return;
  if (errorCode === NOT_A_SASL_LISTENER) {
    throw new SourceError(
      `${who} does not use SASL on that port.`,
      "Put the port of its SASL listener in `brokers`, or remove `sasl` from the connection.",
    );
  }
  const choice = choiceOf(offered);
  throw new SourceError(
    `${who} does not take the SASL mechanism ${mechanism}.${offered.length > 0 ? ` It offers ${offerOf(offered)}.` : ""}`,
    choice ? `Set \`sasl.mechanism\` to ${choice}.` : NO_USABLE_MECHANISM,
  );
}

function refusal(sasl: KafkaSasl, who: string, said: string): SourceError {
  const detail = clip(said.trim().replace(/\.$/, ""), 300);
  if (sasl.mechanism === "oauthbearer")
    return new SourceError(`${who} refused the token (${detail}).`, TOKEN_REMEDIES[sasl.source.from]);
  const own =
    sasl.mechanism === "plain" ? "" : ` The user needs a password for ${sasl.mechanism.toUpperCase()} itself.`;
  return new SourceError(
    `${who} refused the user name or the password of ${sasl.username} (${detail}).`,
    `Check \`sasl.username\` and \`sasl.password\`.${own}`,
  );
}

/** Returns how long the session lasts, in ms. `who` starts a sentence, as in "Kafka at host:9093". */
export async function signIn(sasl: KafkaSasl, ask: Ask, who: string, token: () => Promise<string>): Promise<number> {
  let lifetimeMs = Infinity;
  /** Both messages start with their length. */
  const exchange = async (authBytes: Buffer): Promise<Buffer> => {
    const answer = await ask("SaslAuthenticate", { authBytes });
    if (answer.errorCode !== 0) throw refusal(sasl, who, answer.errorMessage ?? `error ${answer.errorCode}`);
    lifetimeMs = Number(answer.sessionLifetimeMs) || Infinity;
    return answer.authBytes;
  };
  const say = async (text: string): Promise<string> =>
    (await exchange(new Encoder().writeBytes(Buffer.from(text)).buffer)).toString("utf8", LENGTH_BYTES);

  await agreeOn(sasl.mechanism.toUpperCase(), ask, who);
  if (sasl.mechanism === "oauthbearer") {
    const pairs = [["auth", `Bearer ${await token()}`], ...Object.entries(sasl.extensions)];
    // RFC 7628: an accepted token gets an empty answer, and a refused one its reason with no error code.
    const complaint = await say(["n,,", ...pairs.map((pair) => pair.join("=")), "", ""].join(SEPARATOR));
    if (complaint !== "") throw refusal(sasl, who, /"status"\s*:\s*"([^"]+)"/.exec(complaint)?.[1] ?? complaint);
  } else if (sasl.mechanism === "plain") await say(["", sasl.username, sasl.password].join("\0"));
  else await scram(sasl, who, exchange);
  return lifetimeMs;
}

async function scram(
  sasl: Extract<KafkaSasl, { password: string }>,
  who: string,
  exchange: (bytes: Buffer) => Promise<Buffer>,
): Promise<void> {
  // kafkajs keeps only the words of an error that passes through it.
  const failures: unknown[] = [];
  const client = (sasl.mechanism === "scram-sha-256" ? scram256 : scram512)(sasl)({
    logger: silentLogger,
    saslAuthenticate: async ({ request, response }) => {
      const answer = await exchange(await request.encode()).catch((error: unknown) => {
        failures.push(error);
        throw error;
      });
      return response.parse(await response.decode(answer));
    },
  });
  await client.authenticate().catch((error: unknown) => {
    if (failures.length > 0) throw failures[0];
    throw new SourceError(
      `${who} did not prove that it knows the password (${messageOf(error)}).`,
      "Check that `brokers` names your cluster, and not something in its place.",
    );
  });
}
