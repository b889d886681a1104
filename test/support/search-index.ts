import { randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect } from "vitest";
import { stringify } from "yaml";
import type { TimeWindow } from "@/lab";
import { deleted, inserted, updated, works, WORKS_MAPPING } from "@/lab/scenarios/canal/changes";
import { CanalPipeline, type CanalOptions } from "@/lab/scenarios/canal/pipeline";
import { SEARCH_ENGINES, type SearchEngine } from "@/lab/services/search-engines";
import { ensureSearchServer } from "@/lab/services/search-server";
import { parseConfig } from "@/lib/config/load";
import { investigate } from "@/lib/investigation/investigate";
import { runSchema, type Run, type Snapshot } from "@/lib/model/run";
import { parseRunInput } from "@/lib/runs/verbs/run-input";
import { Bench } from "./bench";
import { doctorOn } from "./doctor";
import { listen } from "./listener";
import { findingsOf, statusesOf } from "./run";

export const SECRETS = { inserted: "first@example.org", updated: "second@example.org", misfit: "Quartz Basalt" };
const MAPPING = { ...WORKS_MAPPING, contactEmail: { type: "keyword" } };

export const HEALTHY = { total: 8, present: 6, byDesign: 2 };

interface Subject {
  canal: CanalPipeline;
  window: TimeWindow;
}

interface Changes {
  search?: object;
  adapter?: object;
  pipeline?: object;
  input?: object;
}

export function snapshotOf({ canal, window }: Subject, changes: Changes = {}): Promise<Snapshot> {
  const { connections, pipeline } = canal.config();
  const file = {
    connections: {
      ...connections,
      search: { ...connections.search, ...changes.search },
      adapter: { ...connections.adapter, ...changes.adapter },
    },
    pipelines: { works: { ...pipeline, ...changes.pipeline } },
  };
  const config = parseConfig(stringify(file), "rowtrace.yaml", {});
  const request = parseRunInput(config, { pipeline: "works", ...window, ...changes.input }, new Date());
  return investigate(
    { id: randomUUID(), ...request },
    { signal: new AbortController().signal, onProgress: () => undefined },
  );
}

export const runOn = async (subject: Subject, changes?: Changes): Promise<Run> =>
  runSchema.parse((await snapshotOf(subject, changes)).run);
export const wordsOf = (run: Run): string => JSON.stringify(findingsOf(run, "index"));

export function expectUnknown(run: Run, words: string): void {
  expect(run.outcome).toBe("cannot-tell");
  expect(run.accounting?.lost).toBe(0);
  expect(statusesOf(run)).toMatchObject({ consumer: "unknown", index: "unknown" });
  expect(wordsOf(run)).toContain(words);
}

/** The address of a server that passes every request on, and answers with what `change` makes of the answer. */
export async function relayTo(
  { search }: CanalPipeline,
  change: (answer: object, request: http.IncomingMessage) => object,
): Promise<string> {
  const relay = async (request: http.IncomingMessage): Promise<string> => {
    const { method = "", url = "" } = request;
    const body = await text(request);
    const answer = await search.request<object>(method, url, body === "" ? undefined : JSON.parse(body));
    return JSON.stringify(change(answer, request));
  };
  const { address } = await listen(
    http.createServer((request, response) => void relay(request).then((body) => response.end(body))),
  );
  return `http://${address}`;
}

/** Makes the canal pipelines of one test file, and stops their adapters afterwards. */
export class CanalBench extends Bench {
  readonly #cleanups: (() => unknown)[] = [];

  constructor() {
    super();
    beforeAll(() => Promise.all(SEARCH_ENGINES.map(ensureSearchServer)));
    afterAll(async () => {
      for (const cleanup of this.#cleanups) await cleanup();
    });
  }

  canal(label: string, options: CanalOptions): Promise<CanalPipeline> {
    return CanalPipeline.create(
      { lab: this.lab, onCleanup: (cleanup) => this.#cleanups.push(cleanup) },
      label,
      options,
    );
  }
}

/** Six inserts, an update and a delete that all reached their index, and other indices to hold them against. */
export class AppliedRows implements Subject {
  private constructor(
    readonly canal: CanalPipeline,
    readonly window: TimeWindow,
  ) {}

  static async create(bench: CanalBench, engine: SearchEngine): Promise<AppliedRows> {
    const rows = works(1, 6).map((row) => ({
      ...row,
      contact_email: SECRETS.inserted,
      seat: String(7 - Number(row.id)),
    }));
    const canal = await bench.canal("index-blind", {
      engine,
      mapping: MAPPING,
      adapter: { fields: { contact_email: "contactEmail" } },
    });
    const window = await canal.window(() =>
      canal.deliver(0, [
        inserted(rows),
        updated(rows.slice(0, 1), { contact_email: SECRETS.updated, score: "5" }),
        deleted(rows.slice(5)),
      ]),
    );
    return new AppliedRows(canal, window);
  }

  /** The same documents in another index. */
  async copy(body: object, headerOf: (id: string) => object = (_id) => ({ _id })): Promise<string> {
    const { search, index } = this.canal;
    const name = `${index}_${randomUUID().slice(0, 8)}`;
    await search.request("PUT", `/${name}`, { settings: { number_of_replicas: 0 }, ...body });
    const documents = await search.documents(index, ["1", "2", "3", "4", "5"]);
    await search.bulk([...documents].map(([id, document]) => [{ index: { _index: name, ...headerOf(id) } }, document]));
    return name;
  }

  against(index: string, search?: object): Promise<Run> {
    return runOn(this, { search, pipeline: { sink: { connection: "search", index } } });
  }

  /** An index with no documents, in which a whole answer proves the rows lost. */
  async emptyIndex(settings: object = {}): Promise<string> {
    const index = `${this.canal.index}_${randomUUID().slice(0, 8)}`;
    await this.canal.search.createIndex(index, MAPPING, settings);
    return index;
  }

  doctor(changes: object, search?: object): ReturnType<typeof doctorOn> {
    const { connections, pipeline } = this.canal.config();
    const reached = { ...connections, search: { ...connections.search, ...search } };
    return doctorOn(stringify({ connections: reached, pipelines: { works: { ...pipeline, ...changes } } }));
  }
}
