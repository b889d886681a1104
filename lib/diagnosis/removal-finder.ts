import { lifetimeMs } from "@/lib/model/ttl";
import type { Facts } from "@/lib/model/facts";
import type { Removal } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import type { Placement } from "./placement";
import { dayIn } from "@/lib/wording/time";

/** Works out what may have deleted the row of a record. */
export class RemovalFinder {
  readonly #removals: Removal[];

  constructor(
    private readonly facts: Facts,
    private readonly placement: Placement | null,
  ) {
    // Dropping old partitions is routine. It matters only for one that received rows since the window began.
    // A lost part may have arrived unlogged, and comes last, since a deletion may have been meant.
    const recalled = facts.recalled.ok ? facts.recalled.value.received : [];
    const received = [...(valueOf(facts.arrivals) ?? []).map((arrival) => arrival.partitionId), ...(recalled ?? [])];
    const whole = facts.arrivals.ok && recalled !== null && valueOf(facts.unloggedParts)?.lastMs === null;
    this.#removals = (valueOf(facts.removals) ?? [])
      .filter(
        ({ kind, partitionId }) =>
          kind === "lost-part" || partitionId === null || !whole || received.includes(partitionId),
      )
      .sort((a, b) => Number(a.kind === "lost-part") - Number(b.kind === "lost-part") || a.atMs - b.atMs);
  }

  /** The removal that best explains a missing row. One that names the row's own partition comes first. */
  after(producedMs: number, eventMs: number | null): Removal | null {
    const later = this.#removals.filter((removal) => removal.atMs >= producedMs);
    if (later.length === 0) return null;
    const own = eventMs === null ? null : this.placement?.partitionFor(dayIn(eventMs, this.placement.tableZone));
    if (!own) return later[0] ?? null;
    return (
      later.find(({ partitionId }) => partitionId === own) ??
      later.find(({ partitionId }) => partitionId === null) ??
      null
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
