import type { KafkaCluster } from "@/lib/model/connections";
import { shellCommand } from "./shell";

type Word = string | number | bigint;

// Kafka's tools and kcat spell the same settings differently, so each has a file of its own.
const ENDINGS = { tool: "properties", kcat: "kcat.conf" };
export type KafkaClient = keyof typeof ENDINGS;

function fileOf({ clientFile }: KafkaCluster, client: KafkaClient): string | null {
  return clientFile === undefined ? null : `${clientFile}.${ENDINGS[client]}`;
}

/** A command line for one of Kafka's own tools. */
export function toolCommand(cluster: KafkaCluster, name: string, ...args: Word[]): string {
  const file = fileOf(cluster, "tool");
  return shellCommand(
    name,
    "--bootstrap-server",
    cluster.brokers,
    ...(file ? ["--command-config", file] : []),
    ...args,
  );
}

export function kcatCommand(cluster: KafkaCluster, mode: "-C" | "-P", ...args: Word[]): string {
  const file = fileOf(cluster, "kcat");
  return shellCommand("kcat", mode, ...(file ? ["-F", file] : []), "-b", cluster.brokers, ...args);
}

/** kcat takes headers as arguments, which end at a zero byte. */
export const kcatCanWrite = ([name, value]: [string, Uint8Array | null]): boolean =>
  !/[=\0]/.test(name) && !value?.includes(0);

/** A sentence to append to a step of a plan. It is empty where the cluster needs no credentials. */
export function credentialsNote(cluster: KafkaCluster, client: KafkaClient, may: string): string {
  const file = fileOf(cluster, client);
  return file ? ` \`${file}\` must hold the settings of a user who may ${may}, as in docs/kafka-security.md.` : "";
}

/** Commands of the evidence, with a last line that says what their file is for. */
export function withCredentialsComment(cluster: KafkaCluster, commands: string): string {
  const file = fileOf(cluster, commands.startsWith("kcat ") ? "kcat" : "tool");
  return file ? `${commands}\n# ${file} holds your TLS and SASL settings, as in docs/kafka-security.md.` : commands;
}
