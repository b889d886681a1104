import { createReadStream } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { decodeText, SAVE_AS_TEXT } from "@/lib/input/text";
import type { Webhook } from "@/lib/model/alert";
import type { KeepSettings } from "@/lib/model/keep";
import type { Pipeline } from "@/lib/model/pipeline";
import type { SignInSettings } from "@/lib/model/sign-in";
import { readDocument } from "./document";
import { explainIssues } from "./issues";
import { ConfigError, configError, formatPath, type KeyPath } from "./mistake";
import { buildPipelines } from "./pipelines";
import { checkRelations } from "./relations";
import { fileSchema } from "./schema";
import type { StoreEntry } from "./store-schema";
import type { Environment } from "./variables";
import { buildWebhooks } from "./webhook-schema";

const MAX_BYTES = 1024 * 1024;

export interface Config {
  pipelines: ReadonlyMap<string, Pipeline>;
  webhooks?: ReadonlyMap<string, Webhook>;
  keep?: KeepSettings;
  /** `publicUrl` is an origin, with no last slash. */
  server?: { publicUrl?: string };
  signIn?: SignInSettings;
  store?: StoreEntry;
}

export const EMPTY_CONFIG: Config = { pipelines: new Map() };

export async function loadConfig(file: string, env: Environment): Promise<Config> {
  return parseConfig(await readConfigText(file), file, env);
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
  const document = readDocument(text, env, dirname(file));
  if (!document.readable) throw configError(file, document.mistakes);

  const parsed = fileSchema.safeParse(document.value);
  const issues = explainIssues(parsed.error?.issues ?? [], document.value);
  // One slip gets one line: an unset variable is not also a bad URL, nor a misspelt key also a missing one.
  const explained = [
    ...document.mistakes.map(({ path }) => path),
    ...issues.flatMap(({ meant }) => (meant ? [meant, meant.slice(0, -1)] : [])),
  ];
  const isExplained = (path: KeyPath) => explained.some((other) => formatPath(other) === formatPath(path));
  const mistakes = [
    ...document.mistakes,
    ...[...issues, ...checkRelations(document.value)]
      .filter(({ path }) => !isExplained(path))
      .map(({ path, text }) => ({ path, text, line: document.lineOf(path) })),
  ];
  if (!parsed.success || mistakes.length > 0) throw configError(file, mistakes);
  return {
    pipelines: buildPipelines(parsed.data),
    webhooks: buildWebhooks(parsed.data.connections),
    keep: parsed.data.keep,
    server: parsed.data.server,
    signIn: parsed.data.signIn,
    store: parsed.data.store,
  };
}

function whyUnreadable({ code }: NodeJS.ErrnoException): string {
  if (code === "ENOENT") {
    return "There is no such file. Run `rowtrace init` to write one, or name another with --config.";
  }
  if (code === "EISDIR") return "This is a folder. Name the config file in it.";
  return `This file cannot be read (${code ?? "unknown error"}). Check its path and permissions.`;
}
