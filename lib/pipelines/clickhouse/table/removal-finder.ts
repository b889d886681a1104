import type { Facts } from "@/lib/model/facts";
import type { TopicRecord } from "@/lib/model/facts/records";
import type { Removal } from "@/lib/model/facts/table";
import { greatest } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { lifetimeMs } from "@/lib/model/ttl";
import { dayIn } from "@/lib/wording/time";
import type { Placement } from "./placement";

const SAME_MOMENT_MS = 60_000;

/** A record that is stamped past its window's end was appended at some time in the window. */
export const earliestAppendMs = ({ timestampMs }: Pick<TopicRecord, "timestampMs">, { fromMs, toMs }: Scope): number =>
  timestampMs < toMs ? timestampMs : fromMs;

/** Works out what may have deleted the row of a record. */
export class RemovalFinder {
  readonly #removals: Removal[];
  readonly #copies: Removal[];
  readonly #logsSinceMs: number;
  /** The rows of a record that is no older are all in blocks that the run saw logged. */
  readonly #blocksSinceMs: number;

  constructor(
    private readonly facts: Facts,
    private readonly placement: Placement | null,
    /** The window is open anyway for a batch that the logs lack, which is then what their missing parts are taken for. */
    lacksBatch = false,
  ) {
    const { holders = [] } = valueOf(facts.table) ?? {};
    const logs = (valueOf(facts.logs) ?? []).filter(({ node }) => holders.includes(node));
    this.#logsSinceMs = greatest(logs.map(({ queryLogSinceMs }) => queryLogSinceMs ?? Infinity)) ?? Infinity;
    // Dropping old partitions is routine. It matters only for one that received rows since the window began.
    // A lost part may have arrived unlogged, and comes last, since a deletion may have been meant.
    const recalled = facts.recalled.ok ? facts.recalled.value.received : [];
    const received = [...(valueOf(facts.arrivals) ?? []).map((arrival) => arrival.partitionId), ...(recalled ?? [])];
    const whole = facts.arrivals.ok && recalled !== null && valueOf(facts.unloggedParts)?.lastMs === null;
    const partsSinceMs = greatest(logs.map(({ partLogSinceMs }) => partLogSinceMs ?? Infinity)) ?? Infinity;
    this.#blocksSinceMs = whole && !facts.recalled.ok ? partsSinceMs : Infinity;
    const all = (valueOf(facts.removals) ?? [])
      .filter(
        ({ kind, partitionId }) =>
          kind === "lost-part" || partitionId === null || !whole || received.includes(partitionId),
      )
      .sort((a, b) => Number(a.kind === "lost-part") - Number(b.kind === "lost-part") || a.atMs - b.atMs);
    this.#removals = all.filter(({ kind }) => kind !== "copy");
    this.#copies = all.filter(({ kind }) => kind === "copy");
    const { newMs } = valueOf(facts.unloggedParts) ?? {};
    if (newMs !== undefined && !lacksBatch)
      this.#copies.push({ kind: "copy", atMs: newMs, partitionId: null, what: "the parts that part_log lacks" });
  }

  /** The removal that best explains a missing row. One that names the row's own partition comes first. */
  after(producedMs: number, eventMs: number | null): Removal | null {
    return this.#first(this.#removals, producedMs, eventMs);
  }

  /** What may have given the table a second copy of the row. */
  copiedAfter(producedMs: number, eventMs: number | null): Removal | null {
    return this.#first(this.#copies, producedMs, eventMs);
  }

  #first(among: Removal[], producedMs: number, eventMs: number | null): Removal | null {
    const later = among.filter(
      ({ atMs, unplaced, mayPrecede }) =>
        (atMs >= producedMs || mayPrecede) && (unplaced !== "older" || producedMs < this.#blocksSinceMs),
    );
    if (later.length === 0) return null;
    const own = eventMs === null ? null : this.placement?.partitionFor(dayIn(eventMs, this.placement.tableZone));
    if (!own) return later[0] ?? null;
    return (
      later.find(({ partitionId }) => partitionId === own) ??
      later.find(({ partitionId }) => partitionId === null) ??
      null
    );
  }

  /** A dropped partition leaves no trace but in the logs. Where they have expired, only rows from before it rule that out. */
  mayHaveDroppedUnseen(producedMs: number, eventMs: number | null): boolean {
    return this.#logsSinceMs > producedMs && this.holdsNothingOlder(producedMs, eventMs);
  }

  /** Whether no table partition that could have taken the row still has one from before it. */
  holdsNothingOlder(producedMs: number, eventMs: number | null): boolean {
    const atMs = eventMs ?? producedMs;
    const own = this.placement?.partitionFor(dayIn(atMs, this.placement.tableZone));
    return !valueOf(this.facts.tablePartitions)?.some(
      ({ id, times }) =>
        !times || (times.fromMs <= atMs + SAME_MOMENT_MS && (id === own || times.toMs >= atMs - SAME_MOMENT_MS)),
    );
  }

  /** With no logs to go by, whether the table's TTL could have deleted a row of this age. */
  ttlMayHaveExpired(eventMs: number): boolean {
    const ttl = valueOf(this.facts.table)?.ttl;
    if (!ttl) return false;
    // A TTL counted from a date starts up to a day before the event.
    return this.facts.nowMs - eventMs >= (lifetimeMs(ttl) ?? 0) - 86_400_000;
  }
}
