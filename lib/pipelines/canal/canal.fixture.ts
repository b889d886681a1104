import { vi } from "vitest";
import type { Case } from "@/lib/core/case";
import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import * as transport from "@/lib/core/net/http-request";
import { caseOf, diagnose } from "@/lib/investigation/diagnose";
import type { TopicReader } from "@/lib/kafka/client/source";
import type { Collection } from "@/lib/kafka/collection";
import { NO_READINGS, type Facts } from "@/lib/model/facts";
import type { TopicBounds } from "@/lib/model/facts/kafka";
import { observed } from "@/lib/model/observed";
import type { MaskedField } from "@/lib/model/pipeline";
import type { Diagnosis } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import type { IndexTarget } from "@/lib/model/search-index";
import { FROM_MS, worldOf } from "@/lib/pipelines/clickhouse/classify/history.fixture";
import { collectIndex } from "./collect";

export type Values = Record<string, string | null>;

export interface Message {
  /** A flat message, or any bytes. */
  value: object | Buffer;
  partition?: number;
  /** `meanwhile`: it arrives while the documents are being read. */
  when?: "before" | "after" | "meanwhile";
  /** Whether the group has yet to commit it. */
  open?: boolean;
}

/** A topic and an index in memory. test/search-index.test.ts has the real ones. */
export interface Story {
  messages: Message[];
  documents: Record<string, object>;
  mapping?: object;
  target?: Partial<IndexTarget>;
  masked?: MaskedField[];
  maxRecords?: number;
  switches?: { destination: string; status: string }[];
}

export function flat(type: string, data: Values[] | null, rest: object = {}): object {
  return { database: "school", table: "works", pkNames: ["id"], isDdl: false, type, data, old: null, ...rest };
}

export const insert = (row: Values, rest: object = {}): object => flat("INSERT", [row], rest);
export const remove = (row: Values, rest: object = {}): object => flat("DELETE", [row], rest);
export const update = (row: Values, old: Values, rest: object = {}): object =>
  flat("UPDATE", [row], { old: [old], ...rest });

const ONE_SHARD = { total: 1, successful: 1, failed: 0 };

function answer({ documents, mapping = {}, switches }: Story, url: string, body: string): object {
  if (url.endsWith("/destinations")) return switches ?? {};
  if (url.endsWith("/_mapping")) return { works: { mappings: { properties: mapping } } };
  if (url.includes("/_settings")) return {};
  if (url.endsWith("/_search")) return { timed_out: false, _shards: ONE_SHARD, hits: { hits: [] } };
  if (url.includes("/_stats")) {
    const count = Object.keys(documents).length;
    const primaries = { docs: { count }, indexing: { index_total: count } };
    return {
      _shards: ONE_SHARD,
      _all: { primaries },
      indices: { works: { shards: { 0: [{ routing: { primary: true } }] } } },
    };
  }
  const docs = (JSON.parse(body) as { ids: string[] }).ids.map((id) => {
    return { _id: id, found: id in documents, _source: url.endsWith("_source=false") ? undefined : documents[id] };
  });
  return { docs };
}

function topicOf(states: Message[][], bounds: TopicBounds): Pick<TopicReader, "read" | "bounds"> {
  return {
    bounds: () => Promise.resolve(observed(bounds, [])),
    read: ({ spans, visit }) => {
      for (const [partition, own] of spans) {
        for (const [index, { value }] of (states[partition] ?? []).entries()) {
          const offset = BigInt(index);
          if (!own.some(({ start, end }) => start <= offset && offset < end)) continue;
          const bytes = Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value));
          visit({
            partition,
            offset,
            timestampMs: FROM_MS + index,
            key: null,
            value: bytes,
            headers: new Map(),
            aborted: false,
          });
        }
      }
      return Promise.resolve(observed({ read: spans, problems: [] }, []));
    },
  };
}

/** Runs the collector and the diagnosis. */
export async function tell(story: Story): Promise<Case & { diagnosis: Diagnosis; recorder: Recorder }> {
  const states = [0, 1].map((id) => story.messages.filter(({ partition = 0 }) => partition === id));
  const countOf = (state: Message[], test: (message: Message) => boolean): bigint => BigInt(state.filter(test).length);
  const boundsAt = (late: boolean): TopicBounds => ({
    unreadable: [],
    partitions: states.map((state, partition) => ({
      partition,
      logStart: 0n,
      windowStart: countOf(state, ({ when }) => when === "before"),
      windowEnd: countOf(state, ({ when = "before" }) => when === "before"),
      highWatermark: countOf(state, ({ when }) => late || when !== "meanwhile"),
    })),
  });
  const committed = new Map(
    states.map((state, id) => [id, countOf(state, ({ open, when }) => !open && when !== "meanwhile")]),
  );
  const commits = observed([{ atMs: FROM_MS, committed }], []);

  const world = worldOf({ partitions: [[], []], groupOnly: true });
  const { layout, topicSettings, group, target: names } = world.facts;
  const adapter = story.switches ? { url: "http://127.0.0.1:8081", destination: "example" } : null;
  const target = { name: "works", database: null, table: "works", fields: {}, ignored: [], adapter, ...story.target };
  const limits = { ...world.scope.limits, maxRecords: story.maxRecords ?? 1000 };
  const scope: Scope = { ...world.scope, destination: "index", index: target, identity: null, eventTime: null, limits };
  const bounds = observed(boundsAt(false), []);
  const known: Facts = {
    ...NO_READINGS,
    nowMs: FROM_MS + 1000,
    target: names,
    layout,
    topicSettings,
    group,
    bounds,
    commits,
  };
  const index = { connection: { url: "http://127.0.0.1:9200", username: null, password: null, apiKey: null }, target };
  const recorder = new Recorder(new AbortController().signal, limits, maskFor({ masked: story.masked, index }));
  const kafka = { group: () => ({ commits: () => Promise.resolve(commits) }) };
  const collection = { scope, facts: known, recorder, kafka, topic: topicOf(states, boundsAt(true)), clickhouse: null };

  const answering = vi.spyOn(transport, "request").mockImplementation((url, { body = "" }) => {
    const text = JSON.stringify(answer(story, url, body));
    return Promise.resolve({ status: 200, statusText: "OK", headers: new Headers(), text });
  });
  try {
    const facts = { ...known, ...(await collectIndex(collection as unknown as Collection, index)) };
    return { ...caseOf(scope, facts), diagnosis: diagnose(scope, facts), recorder };
  } finally {
    answering.mockRestore();
  }
}
