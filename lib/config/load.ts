import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { decodeText, SAVE_AS_TEXT } from "@/lib/input/text";
import type { Webhook } from "@/lib/model/alert";
import type { Pipeline } from "@/lib/model/pipeline";
import { TEMPLATE, whereWritten, withDefaults } from "./defaults";
import { discover, type Discovery } from "./discover";
import { readDocument } from "./document";
import { ConfigError, configError, explainIssues, formatPath, type KeyPath } from "./mistake";
import { buildPipeline, buildWebhooks } from "./pipelines";
import { checkRelations } from "./relations";
import { fileSchema, type ConfigFile } from "./schema";
import { store, type StoreEntry } from "./store-schema";
import type { Environment } from "./variables";

const MAX_BYTES = 1024 * 1024;

export interface Config extends Omit<ConfigFile, "connections" | "pipelines" | "defaults" | "discover"> {
  pipelines: ReadonlyMap<string, Pipeline>;
  discovery?: Discovery;
  /** Why there may be pipelines that `discover` has not covered. */
  undiscovered?: string[];
  webhooks?: ReadonlyMap<string, Webhook>;
}

export const EMPTY_CONFIG: Config = { pipelines: new Map() };

/** With the pipelines that `discover` finds. Where a source does not answer, those of `earlier` stay. */
export async function loadConfig(file: string, env: Environment, earlier: Config = EMPTY_CONFIG): Promise<Config> {
  const config = parseConfig(await readConfigText(file), file, env);
  return config.discovery
    ? { ...config, ...(await discover(config.discovery, config.pipelines, earlier.pipelines)) }
    : config;
}

export async function readConfigText(file: string): Promise<string> {
  // `end` is included, so this reads one byte more than is allowed, and a pipe or a huge file no further.
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch((error: unknown) => {
    throw new ConfigError(`${file}: ${whyUnreadable(error as NodeJS.ErrnoException)}`);
  });
  if (bytes.length > MAX_BYTES) throw new ConfigError(`${file}: This is over 1 MB. Check that it is the config file.`);
  const text = decodeText(bytes);
  if (text === null)
    throw new ConfigError(`${file}: This is not a text file. Check that it is the config file. ${SAVE_AS_TEXT}`);
  return text;
}

/** Throws a `ConfigError` that lists every mistake. */
export function parseConfig(text: string, file: string, env: Environment): Config {
  const document = readDocument(text, file, env);

  const whole = withDefaults(document.value);
  const parsed = fileSchema.safeParse(whole);
  const issues = explainIssues(parsed.error?.issues ?? [], whole);
  // One slip gets one line: an unset variable is not also a bad URL, nor a misspelt key also a missing one.
  const explained = [
    ...document.mistakes.map(({ path }) => path),
    ...issues.flatMap(({ meant }) => (meant ? [meant, meant.slice(0, -1)] : [])),
  ];
  const isExplained = (path: KeyPath) => explained.some((other) => formatPath(other) === formatPath(path));
  const mistakes = [
    ...document.mistakes,
    ...[...issues, ...checkRelations(whole)]
      .filter(({ path }) => !isExplained(path))
      .map((mistake) => whereWritten(mistake, document.value))
      .filter(({ path }) => !isExplained(path))
      .map(document.locate),
  ];
  if (!parsed.success || mistakes.length > 0) throw configError(file, mistakes);
  const { connections, discover: discovery, keep, server, signIn, store: storeEntry } = parsed.data;
  const entries = Object.entries(parsed.data.pipelines);
  const pipelines = new Map(entries.map(([id, entry]) => [id, buildPipeline(connections, id, entry)]));
  const template = pipelines.get(TEMPLATE);
  pipelines.delete(TEMPLATE);
  return {
    pipelines,
    webhooks: buildWebhooks(connections),
    ...(discovery && template && { discovery: { ...discovery, template } }),
    keep,
    server,
    signIn,
    store: storeEntry,
  };
}

function whyUnreadable({ code }: NodeJS.ErrnoException): string {
  if (code === "ENOENT") {
    return "There is no such file. Run `rowtrace init` to write one, or name another with --config.";
  }
  if (code === "EISDIR") return "This is a folder. Name the config file in it.";
  return `This file cannot be read (${code ?? "unknown error"}). Check its path and permissions.`;
}

const storeAlone = z.object({ store: store.optional() });

/** Reads `store` and nothing else, so that opening a stored run takes neither Kafka's password nor a sound pipeline. */
export async function loadStoreEntry(file: string, env: Environment): Promise<StoreEntry | undefined> {
  const text = await readConfigText(file);
  if (!/^[^#\n]*\bstore["']?\s*:/m.test(text)) return undefined;
  const document = readDocument(text, file, env);
  const unread = document.mistakes.filter(({ path }) => path[0] === "store");
  if (unread.length > 0) throw configError(file, unread);
  const parsed = storeAlone.safeParse(document.value);
  if (parsed.success) return parsed.data.store;
  throw configError(file, explainIssues(parsed.error.issues, document.value).map(document.locate));
}
