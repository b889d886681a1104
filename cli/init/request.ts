import path from "node:path";
import type { Access, InitRequest, SecretPlace, System } from "@/lib/model/init";
import { ServiceError } from "@/lib/service/errors";
import type { Terminal } from "../terminal";
import { NAMES, usualVariable } from "./flags";

/** As commander gives them: `--kafka-user` is `kafkaUser`. */
export type Flags = Partial<Record<string, string | boolean | string[]>>;
export type Asker = Pick<Terminal, "ask" | "askHidden">;
type Environment = Partial<Record<string, string>>;

const EXAMPLES: Record<System, string> = {
  kafka: "broker.example.com:9093",
  connect: "https://connect.example.com:8083",
  clickhouse: "https://clickhouse.example.com:8443",
  registry: "https://registry.example.com",
};
const TLS_FLAGS = ["ca", "cert", "key", "passphrase", "servername"];

const refusal = (message: string): ServiceError => new ServiceError("invalid", message);

/** Makes a request of the flags, the environment and, on a terminal, the answers to whatever is missing. */
export class RequestReader {
  /** The secrets that were typed, under the variables that the config will name. They are kept nowhere else. */
  readonly typed: Record<string, string> = {};
  /** Whoever gives no address wants to be led through the rest too. */
  readonly #guided: boolean;

  constructor(
    private readonly flags: Flags,
    private readonly env: Environment,
    private readonly asker: Asker | null,
  ) {
    this.#guided = asker !== null && ["kafka", "connect", "clickhouse"].every((name) => flags[name] === undefined);
  }

  async read(): Promise<Omit<InitRequest, "file" | "schema">> {
    const kafka = await this.#kafka();
    const connect = await this.#connect();
    const clickhouse = { ...(await this.#http("clickhouse")), cluster: this.#given("cluster") };
    const wantsRegistry = Object.keys(this.flags).some((name) => name.startsWith("registry"));
    const registry = wantsRegistry ? await this.#http("registry") : undefined;
    if (this.#given("ca") !== undefined && [kafka, connect, clickhouse, registry].every((access) => !access?.tls)) {
      throw refusal("--ca: No connection is encrypted. Add --kafka-tls, or write https:// in an address.");
    }
    const { connector } = this.flags;
    return { kafka, connect, clickhouse, registry, connectors: Array.isArray(connector) ? connector : [] };
  }

  #given(flag: string): string | undefined {
    const value = this.flags[flag.replace(/-(\w)/g, (_dash, letter: string) => letter.toUpperCase())];
    if (typeof value === "string" && value.trim() === "")
      throw refusal(`--${flag}: This is empty. Give it a value, or leave it out.`);
    return typeof value === "string" ? value.trim() : undefined;
  }

  async #required(flag: string, what: string, example: string): Promise<string> {
    const value = this.#given(flag) ?? (await this.asker?.ask(`${what}, such as ${example}: `));
    if (!value) throw refusal(`--${flag} is missing. Add --${flag} ${example}`);
    return value;
  }

  async #optional(flag: string, question: string): Promise<string | undefined> {
    return (
      this.#given(flag) ?? ((this.#guided && (await this.asker?.ask(`${question} (Enter for none): `))) || undefined)
    );
  }

  #place(flag: string): SecretPlace | null | undefined {
    const given = this.#given(flag);
    if (given === undefined) return undefined;
    if (given === "none") return null;
    const [, env, file] = /^(?:env:([A-Za-z_]\w*)|file:(.+))$/s.exec(given) ?? [];
    if (env !== undefined) return { env };
    // What was given may be the secret itself, so it is not repeated.
    if (file === undefined)
      throw refusal(`--${flag} takes the secret's place, not the secret: env:NAME, file:PATH or none.`);
    if (/[{}]/.test(path.resolve(file)))
      throw refusal(`--${flag}: A config cannot refer to a path with { or } in it. Move the file.`);
    return { file: path.resolve(file) };
  }

  /** With `needed` false there is one only if its flag is given. */
  async #secret(system: System, name: string, needed: boolean): Promise<SecretPlace | undefined> {
    const flag = `${system}-${name}`;
    const given = this.#place(flag);
    if (given === null || (given === undefined && !needed)) return undefined;
    const place = given ?? { env: usualVariable(system, name) };
    if ("file" in place || (this.env[place.env] ?? this.typed[place.env]) !== undefined) return place;
    if (!this.asker) {
      throw refusal(`${place.env} is not set. Set it, or give --${flag} env:NAME, file:PATH or none.`);
    }
    const secret = await this.asker.askHidden(
      `${NAMES[system]} ${name.replace("-", " ")} (not saved; Enter for none): `,
    );
    if (secret === "") return undefined;
    this.typed[place.env] = secret;
    return place;
  }

  async #tls(system: System, encrypted: boolean): Promise<Access["tls"]> {
    if (!encrypted && TLS_FLAGS.every((name) => this.#given(`${system}-${name}`) === undefined)) return undefined;
    const absolute = (file: string | undefined): string | undefined => file && path.resolve(file);
    const ca = this.#given(`${system}-ca`) ?? (await this.#optional("ca", `File of a private CA for ${NAMES[system]}`));
    return {
      ca: absolute(ca),
      cert: absolute(this.#given(`${system}-cert`)),
      key: absolute(this.#given(`${system}-key`)),
      passphrase: await this.#secret(system, "passphrase", false),
      servername: this.#given(`${system}-servername`),
    };
  }

  /** A ClickHouse that consumes through Kafka tables has none. */
  async #connect(): Promise<InitRequest["connect"]> {
    const isWanted = Object.keys(this.flags).some((name) => name.startsWith("connect"));
    const question = `Address of ${NAMES.connect}, such as ${EXAMPLES.connect}`;
    const address = isWanted ? undefined : await this.#optional("connect", question);
    if (!isWanted && address === undefined) return undefined;
    return { ...(await this.#http("connect", address)), api: this.#given("connect-api") };
  }

  async #http(system: System, answered?: string): Promise<Access> {
    const address = answered ?? (await this.#required(system, `Address of ${NAMES[system]}`, EXAMPLES[system]));
    const tls = await this.#tls(system, /^https:/i.test(address));
    const isAiven =
      system === "connect" && (this.#given("connect-api") === "aiven" || address.includes("/v1/project/"));
    const token = await this.#secret(system, "token", isAiven);
    const username = token
      ? this.#given(`${system}-user`)
      : await this.#optional(`${system}-user`, `${NAMES[system]} user`);
    // ClickHouse's user `default` need not be named.
    const isImplied = system === "clickhouse" && this.env[usualVariable(system, "password")] !== undefined;
    const password = await this.#secret(system, "password", username !== undefined || isImplied);
    return { address, tls, username, password, token };
  }

  async #kafka(): Promise<InitRequest["kafka"]> {
    const address = await this.#required("kafka", "Kafka's brokers", EXAMPLES.kafka);
    const saysYes = async (): Promise<boolean> =>
      /^y/i.test((await this.asker?.ask("Does Kafka use TLS? [y/N]: ")) ?? "");
    const tls = await this.#tls("kafka", this.flags.kafkaTls === true || (this.#guided && (await saysYes())));
    const named =
      this.#given("kafka-user") === undefined
        ? await this.#optional(
            "kafka-sasl",
            "SASL mechanism: plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam",
          )
        : await this.#required("kafka-sasl", "SASL mechanism", "scram-sha-512");
    const mechanism = named?.toLowerCase().replaceAll("_", "-");
    const wanted = (flag: string, needed: boolean, what: string, example: string): Promise<string | undefined> =>
      needed ? this.#required(flag, what, example) : Promise.resolve(this.#given(flag));
    const byPassword = /^(plain|scram-)/.test(mechanism ?? "");
    const tokenUrl = this.#given("kafka-token-url");
    return {
      address,
      tls,
      mechanism,
      username: await wanted("kafka-user", byPassword, "Kafka user", "rowtrace"),
      password: await this.#secret("kafka", "password", byPassword),
      token: await this.#secret("kafka", "token", mechanism === "oauthbearer" && tokenUrl === undefined),
      tokenUrl,
      clientId: await wanted("kafka-client-id", tokenUrl !== undefined, "OAuth client", "rowtrace"),
      clientSecret: await this.#secret("kafka", "client-secret", tokenUrl !== undefined),
      region: await wanted("kafka-region", mechanism === "aws-msk-iam", "AWS region", "eu-west-1"),
    };
  }
}
