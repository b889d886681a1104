import type { Pipeline } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { connectWriter } from "./connect";
import { consumerWriter } from "./consumer";
import { kafkaEngineWriter } from "./kafka-engine";
import type { Writer } from "./writer";

/** The first that takes a pipeline for its own is its writer. The plain consumer takes any. */
export const WRITERS: Writer[] = [connectWriter, kafkaEngineWriter, consumerWriter];

export function writerScopeOf(pipeline: Pipeline): Partial<Scope> {
  for (const writer of WRITERS) {
    const own = writer.scope(pipeline);
    if (own) return { writer: writer.name, ...own };
  }
  return {};
}

export function writerOf({ writer }: Pick<Scope, "writer">): Writer {
  const known = WRITERS.find(({ name }) => name === writer);
  if (!known) throw new Error(`No writer is called ${writer}.`);
  return known;
}
