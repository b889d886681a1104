import { Option, type Command } from "commander";
import { SYSTEMS, type System } from "@/lib/model/init";

export const NAMES: Record<System, string> = {
  kafka: "Kafka",
  connect: "Kafka Connect",
  clickhouse: "ClickHouse",
  registry: "Schema Registry",
};

const PREFIXES: Record<System, string> = { kafka: "KAFKA", connect: "CONNECT", clickhouse: "CH", registry: "REGISTRY" };

/** The variable that holds a secret unless its flag says otherwise, such as CH_PASSWORD. */
export const usualVariable = (system: System, secret: string): string =>
  `${PREFIXES[system]}_${secret.toUpperCase().replaceAll("-", "_")}`;

type Flag = [name: string, help: string];

function flagsOf(system: System): Flag[] {
  const secret = (name: string, what: string): Flag => [
    `${name} <place>`,
    `where ${what} is (default: env:${usualVariable(system, name)})`,
  ];
  const token: Flag = ["token <place>", "where a bearer token is, in place of a user"];
  const own: Record<System, Flag[]> = {
    kafka: [
      ["tls", "use TLS; any of the TLS flags below implies it"],
      ["sasl <mechanism>", "plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam"],
      secret("token", "oauthbearer's token"),
      ["token-url <url>", "in place of a token, the endpoint that issues one"],
      ["client-id <id>", "for that endpoint"],
      secret("client-secret", "the client's secret"),
      ["region <name>", "for aws-msk-iam"],
    ],
    connect: [["api <kind>", "connect, confluent or aiven (default: told from the address)"], token],
    clickhouse: [],
    registry: [token],
  };
  return [
    ["user <name>", system === "connect" ? "for basic authentication, or Confluent Cloud's API key" : "the user"],
    secret("password", "its password"),
    ...own[system],
    ["ca <file>", "the authority that signed the server's certificate (default: --ca)"],
    ["cert <file>", "a client certificate"],
    ["key <file>", "its key"],
    ["passphrase <place>", "where the key's passphrase is"],
    ["servername <name>", "the name in the server's certificate, if not the address's"],
  ];
}

const ADDRESSES: Record<System, Flag> = {
  kafka: ["<host:port>", "one or more brokers, with commas between"],
  connect: ["<url>", "a worker's REST API, or Confluent Cloud's or Aiven's, if there is one"],
  clickhouse: ["<url>", "the HTTP interface"],
  registry: ["<url>", "for records in Avro, Protobuf or JSON Schema"],
};

export function addConnectionFlags(command: Command): void {
  for (const system of SYSTEMS) {
    const add = (flags: string, help: string): void => {
      command.addOption(new Option(flags, help).helpGroup(`${NAMES[system]}:`));
    };
    add(`--${system} ${ADDRESSES[system][0]}`, ADDRESSES[system][1]);
    if (system === "clickhouse")
      add("--cluster <name>", "the cluster whose nodes are read, or none (default: the server's own)");
    for (const [name, help] of flagsOf(system)) add(`--${system}-${name}`, help);
  }
}

const FLAG_OF_KEY: Partial<Record<string, string>> = {
  url: "",
  brokers: "",
  username: "-user",
  mechanism: "-sasl",
  tokenFile: "-token",
  tokenUrl: "-token-url",
  clientId: "-client-id",
  clientSecret: "-client-secret",
};

/** The flag that sets a key of a connection, such as `tls.ca`. Null where none does. */
export function flagOf(system: System, path: string): string | null {
  const name =
    path
      .replace(/\[\d+\]$/, "")
      .split(".")
      .at(-1) ?? "";
  if (name === "cluster") return "--cluster";
  const ending = FLAG_OF_KEY[name] ?? `-${name}`;
  const exists = ending === "" || flagsOf(system).some(([flag]) => `-${flag.split(" ")[0] ?? ""}` === ending);
  return exists ? `--${system}${ending}` : null;
}

/** A remedy speaks of the config's keys, and there is no config yet. */
export function inFlags(system: System, remedy: string): string {
  return remedy
    .replace(/`tls: \{ ca: FILE \}`/, "`tls.ca: FILE`")
    .replaceAll(/ (on|to|from) the connection(?![\w'])/g, "")
    .replace(/(?:[Tt]he (?:\w+ )?connection's )?`([\w.]+)(?:: ([^`]+))?`/g, (said, path: string, value?: string) => {
      const flag = value === "false" ? null : flagOf(system, path);
      return flag === null ? said : value === undefined || value === "true" ? flag : `${flag} ${value}`;
    });
}
