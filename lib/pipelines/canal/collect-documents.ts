import { code } from "@/lib/core/phrases";
import type { Doubt, IndexShape } from "@/lib/model/facts/search-index";
import { distinct } from "@/lib/model/grouping";
import { mapObserved, observed, type Observed } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { GRANT_READS, type IndexSource } from "./client/source";

const IDS_PER_CALL = 500;
// A large check makes thousands of look-ups, each with all of its ids in its text.
const MOST_ROUTINE_LOOKUPS_KEPT = 6;
const MOST_LOOKUPS_KEPT = 24;

const ROUTED: Doubt = {
  reason: "The index routes documents by a value other than their id, so a look-up by id can ask the wrong shard.",
  remedy: "Rowtrace cannot check such an index. Compare its ids with the table's by a search.",
};

const NARROWED: Doubt = {
  reason: "`sink.index` is an alias with a filter or a routing value, so a document can be there and not be found.",
  remedy: "Put the index behind the alias in `sink.index`.",
};

export const WRONG_ID =
  "Check that `identity` names the column that the adapter's mapping makes `_id`, and that `sink.index` and `canal.table` belong together.";

/** Why this index cannot be asked for a document by its id. */
export function obstacleIn(index: Observed<IndexShape>, name: string): Doubt | null {
  if (!index.ok) return { reason: index.reason, remedy: index.remedy };
  const { indices, routed } = index.value;
  if (indices.length === 0) {
    return {
      reason: `The cluster has no index ${code(name)}. Either the name is wrong, or the index was never created or has been deleted.`,
      remedy: "Check `sink.index` against `_index` in the adapter's mapping file.",
    };
  }
  if (indices.length === 1) return routed ? ROUTED : null;
  return {
    reason: `${code(name)} stands for several indices, ${listed(indices.map(code), 4)}, and a look-up by id takes only one.`,
    remedy: "Put the index that the adapter writes to in `sink.index`.",
  };
}

/** Why a document that is not found under this name may be in its index all the same. */
export async function doubtOfAlias(source: IndexSource, { indices }: IndexShape): Promise<Observed<Doubt | null>> {
  if (indices.includes(source.index)) return observed(null, []);
  return mapObserved(await source.isNarrowed(), (narrowed) => (narrowed ? NARROWED : null));
}

/** A check that failed leaves a doubt too. */
export const doubtIn = (check: Observed<Doubt | null>): Doubt | null =>
  check.ok ? check.value : { reason: check.reason, remedy: check.remedy };

/** An error for one id comes inside an answer whose status is 200. */
export function doubtOfRefusal(error: string): Doubt {
  const reason = `The index answered ${code(error)} for some ids`;
  if (error === "security_exception") return { reason: `${reason}.`, remedy: GRANT_READS };
  if (error === "index_closed_exception") return { reason: `${reason}.`, remedy: "Open the index, then run again." };
  return {
    reason: `${reason}, as when a shard is not available.`,
    remedy: "Bring the index's primary shards back, then run again.",
  };
}

/** The answers to a run's look-ups. An id that got none is in neither map. */
export class Documents {
  readonly found = new Map<string, boolean>();
  readonly sources = new Map<string, unknown>();
  readonly evidence: string[] = [];
  failure: Doubt | null = null;
  #sawRouting = false;

  constructor(
    private readonly source: IndexSource,
    readonly shape: IndexShape,
  ) {}

  async lookUp(title: string, wanted: Iterable<string>, fields: string[] = []): Promise<void> {
    const ids = distinct(wanted).filter((id) => !this.found.has(id));
    for (let start = 0; start < ids.length; start += IDS_PER_CALL) {
      const answer = await this.source.documents(title, ids.slice(start, start + IDS_PER_CALL), fields);
      if (!answer.ok) {
        this.failure = { reason: answer.reason, remedy: answer.remedy };
        this.evidence.unshift(...answer.evidence);
        return;
      }
      for (const document of answer.value) {
        if ("error" in document) {
          this.failure ??= doubtOfRefusal(document.error);
          continue;
        }
        this.found.set(document.id, document.found);
        this.#sawRouting ||= document.routed;
        if (document.source !== undefined) this.sources.set(document.id, document.source);
      }
      const routine = answer.value.every((document) => "found" in document && document.found);
      if (this.evidence.length >= (routine ? MOST_ROUTINE_LOOKUPS_KEPT : MOST_LOOKUPS_KEPT))
        this.source.recorder.forget(answer);
      else this.evidence.push(...answer.evidence);
    }
  }

  /** A wrong id column, routing or an alias would make rows look lost. So the misses count only once those are ruled out. */
  async doubtOfMisses(neighbours: string[], oldest: () => Promise<string[]>): Promise<Doubt | null> {
    const missed = [...this.found].flatMap(([id, found]) => (found ? [] : [id]));
    if (missed.length === 0) return null;
    const alias = await doubtOfAlias(this.source, this.shape);
    this.evidence.push(...alias.evidence);
    const doubt = doubtIn(alias) ?? (await this.#doubtOfRouting(missed));
    if (doubt) return doubt;
    if (!this.#anyFound) await this.lookUp("Documents of neighbouring rows", neighbours);
    if (!this.#anyFound) await this.lookUp("Documents of the oldest rows", await oldest());
    // A search does not see what is not refreshed, and a look-up does.
    if (this.#sawRouting) return ROUTED;
    if (this.#anyFound) return null;
    const empty = await this.source.isEmpty();
    this.evidence.push(...empty.evidence);
    if (empty.ok && empty.value) return null;
    const none = "No document has the id of any row in the window or sampled around it and at the start of the topic";
    return empty.ok
      ? {
          reason: `${none}, though the index has been written to.`,
          remedy: `${WRONG_ID} If they are right, start the window before the trouble began.`,
        }
      : { reason: `${none}, and the index's size could not be read. ${empty.reason}`, remedy: empty.remedy };
  }

  async #doubtOfRouting(missed: string[]): Promise<Doubt | null> {
    for (let start = 0; start < missed.length; start += IDS_PER_CALL) {
      const routed = await this.source.routed(missed.slice(start, start + IDS_PER_CALL));
      const routine = routed.ok && routed.value.length === 0;
      if (routine && start > 0) this.source.recorder.forget(routed);
      else this.evidence.push(...routed.evidence);
      if (!routed.ok) return { reason: routed.reason, remedy: routed.remedy };
      if (!routine) return ROUTED;
    }
    return null;
  }

  get #anyFound(): boolean {
    return [...this.found.values()].includes(true);
  }
}
