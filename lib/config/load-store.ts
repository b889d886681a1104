import { dirname } from "node:path";
import { z } from "zod";
import { readDocument } from "./document";
import { explainIssues } from "./issues";
import { readConfigText } from "./load";
import { configError } from "./mistake";
import { store, type StoreEntry } from "./store-schema";
import type { Environment } from "./variables";

const storeAlone = z.object({ store: store.optional() });

/** Reads `store` and nothing else, so that opening a stored run takes neither Kafka's password nor a sound pipeline. */
export async function loadStoreEntry(file: string, env: Environment): Promise<StoreEntry | undefined> {
  const text = await readConfigText(file);
  if (!/^[^#\n]*\bstore["']?\s*:/m.test(text)) return undefined;
  const document = readDocument(text, env, dirname(file));
  if (!document.readable) throw configError(file, document.mistakes);
  const unread = document.mistakes.filter(({ path }) => path[0] === "store");
  if (unread.length > 0) throw configError(file, unread);
  const parsed = storeAlone.safeParse(document.value);
  if (parsed.success) return parsed.data.store;
  throw configError(
    file,
    explainIssues(parsed.error.issues, document.value).map(({ path, text }) => ({
      path,
      text,
      line: document.lineOf(path),
    })),
  );
}
