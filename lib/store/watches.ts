import type { Kysely } from "kysely";
import { isEventful, type LedgerPage, type Memory, type Sample } from "@/lib/model/facts/memory";
import type { Trail } from "@/lib/model/request";
import type { Window } from "@/lib/model/time";
import type { Check, WatchStanding } from "@/lib/model/watch";
import { isUrgent, type WatchState } from "@/lib/model/watch-state";
import { atomically } from "./database";
import { newId } from "./ids";
import { packSpans, unpackSpans } from "./packed-json";
import type { Tables } from "./tables";

/** The right to make a pipeline's checks. Whatever is saved under one that has lapsed is refused. */
export interface Lease {
  pipeline: string;
  token: string;
}

export class WatchStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Makes the first round due now, and brings a later one forward if the interval has been shortened. */
  async enrol(pipeline: string, everyMs: number): Promise<void> {
    await this.db
      .insertInto("watches")
      .values({ pipeline, next_at: iso(Date.now()), lease: null, lease_until: null, state: null, sample: null })
      .onConflict((conflict) => conflict.column("pipeline").doNothing())
      .execute();
    const latest = iso(Date.now() + everyMs);
    await this.db
      .updateTable("watches")
      .set({ next_at: latest })
      .where("pipeline", "=", pipeline)
      .where("next_at", ">", latest)
      .execute();
  }

  /** The pipelines whose round is due and not being made, the longest overdue first. */
  async due(): Promise<string[]> {
    const now = iso(Date.now());
    const rows = await this.db
      .selectFrom("watches")
      .select("pipeline")
      .where("next_at", "<=", now)
      .where((eb) => eb.or([eb("lease", "is", null), eb("lease_until", "<", now)]))
      .orderBy("next_at")
      .execute();
    return rows.map(({ pipeline }) => pipeline);
  }

  /** Of the servers that ask for a round, one gets it. */
  async claim(pipeline: string, leaseMs: number): Promise<{ lease: Lease; state: WatchState | null } | null> {
    const [now, token] = [iso(Date.now()), newId()];
    const row = await this.db
      .updateTable("watches")
      .set({ lease: token, lease_until: iso(Date.now() + leaseMs) })
      .where("pipeline", "=", pipeline)
      .where("next_at", "<=", now)
      .where((eb) => eb.or([eb("lease", "is", null), eb("lease_until", "<", now)]))
      .returning("state")
      .executeTakeFirst();
    if (!row) return null;
    return { lease: { pipeline, token }, state: row.state === null ? null : (JSON.parse(row.state) as WatchState) };
  }

  renew(lease: Lease, leaseMs: number): Promise<boolean> {
    return updateHeld(this.db, lease, { lease_until: iso(Date.now() + leaseMs) });
  }

  async release(lease: Lease, nextMs: number): Promise<void> {
    await updateHeld(this.db, lease, { lease: null, lease_until: null, next_at: iso(nextMs) });
  }

  /** All or nothing. False where the lease has passed to another server. */
  async save(
    lease: Lease,
    state: WatchState,
    check: Check | null = null,
    kept: Trail["kept"] = null,
  ): Promise<boolean> {
    const { pipeline } = lease;
    const packed = kept && { page: await pageRow(pipeline, kept.page), sample: await packSpans(kept.sample) };
    return atomically(this.db, async (tx) => {
      const columns = { state: JSON.stringify(state), ...(packed && { sample: packed.sample }) };
      if (!(await updateHeld(tx, lease, columns))) return false;
      if (packed) await tx.insertInto("ledger_pages").values(packed.page).execute();
      if (!check) return true;
      const { window, checkedAt, runId, ...result } = check;
      await tx
        .deleteFrom("watch_checks")
        .where("pipeline", "=", pipeline)
        .where("window_from", ">=", window.from)
        .where("window_from", "<", window.to)
        .execute();
      const row = { pipeline, window_from: window.from, window_to: window.to, checked_at: checkedAt, run_id: runId };
      await tx
        .insertInto("watch_checks")
        .values({ ...row, result: JSON.stringify(result) })
        .execute();
      return true;
    });
  }

  /** Newest first. */
  async history(pipeline: string, limit: number): Promise<Check[]> {
    const rows = await this.db
      .selectFrom("watch_checks")
      .selectAll()
      .where("pipeline", "=", pipeline)
      .orderBy("window_from", "desc")
      .limit(limit)
      .execute();
    return rows.map((row) => ({
      window: { from: row.window_from, to: row.window_to },
      checkedAt: row.checked_at,
      runId: row.run_id,
      ...(JSON.parse(row.result) as Omit<Check, "window" | "checkedAt" | "runId">),
    }));
  }

  /** Null for a pipeline that was never watched. */
  async standing(pipeline: string): Promise<WatchStanding | null> {
    const row = await this.db
      .selectFrom("watches")
      .select(["next_at", "state"])
      .where("pipeline", "=", pipeline)
      .executeTakeFirst();
    if (!row) return null;
    const state = row.state === null ? null : (JSON.parse(row.state) as WatchState);
    return {
      checkedUntil: state?.lastCheckAt ? state.checkedUntil : null,
      lastCheckAt: state?.lastCheckAt ?? null,
      nextCheckAt: row.next_at,
      undecidedSince: state?.open.find(isUrgent)?.openedAt ?? null,
      missingFound: state?.missingFound ?? 0,
      ...(state?.open.some(({ loss }) => loss && !loss.resolved) && { unrepaired: true }),
    };
  }
}

async function updateHeld(db: Kysely<Tables>, lease: Lease, columns: Partial<Tables["watches"]>): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("watches")
    .set(columns)
    .where("pipeline", "=", lease.pipeline)
    .where("lease", "=", lease.token)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

// A record can be stamped up to an hour from the check that took it in.
const NEAR_MS = 3_600_000;
const MOST_PAGES = 50_000;

const iso = (ms: number): string => new Date(Math.max(0, ms)).toISOString();

async function pageRow(pipeline: string, page: LedgerPage): Promise<Tables["ledger_pages"]> {
  return {
    pipeline,
    read_at: page.readAt,
    window_from: iso(page.fromMs),
    window_to: iso(page.toMs),
    eventful: isEventful(page) ? 1 : 0,
    page: await packSpans(page),
  };
}

/** What watch kept of ClickHouse's logs. Each page leads on from the one before, so only the oldest may be deleted. */
export class LedgerPageStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async memory(pipeline: string, window: Window): Promise<Memory> {
    const row = await this.db
      .selectFrom("watches")
      .select("sample")
      .where("pipeline", "=", pipeline)
      .executeTakeFirst();
    const sample = row?.sample ? ((await unpackSpans(row.sample)) as Sample) : null;
    return { sample, pages: async () => (sample ? this.bearingOn(pipeline, window, sample.readAt) : []) };
  }

  private async bearingOn(pipeline: string, window: Window, until: string): Promise<LedgerPage[]> {
    const [from, to] = [iso(Date.parse(window.from) - NEAR_MS), iso(Date.parse(window.to) + NEAR_MS)];
    const rows = await this.db
      .selectFrom("ledger_pages")
      .select("page")
      .where("pipeline", "=", pipeline)
      .where("read_at", ">=", from)
      .where("read_at", "<=", until)
      .where((eb) => eb.or([eb("eventful", "=", 1), eb("window_to", ">", from).and("window_from", "<", to)]))
      // The newest are kept, since an older page is of no use without all that came after it.
      .orderBy("read_at", "desc")
      .limit(MOST_PAGES)
      .execute();
    const pages: LedgerPage[] = [];
    for (const { page } of rows.toReversed()) pages.push((await unpackSpans(page)) as LedgerPage);
    return pages;
  }
}
