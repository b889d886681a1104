import type { Kysely } from "kysely";
import { isEventful, type LedgerPage, type Memory, type Sample } from "@/lib/model/facts/memory";
import type { Window } from "@/lib/model/time";
import { packSpans, unpackSpans } from "./packed-json";
import type { Tables } from "./tables";

// A record can be stamped up to an hour from the check that took it in.
const NEAR_MS = 3_600_000;
const MOST_PAGES = 50_000;

const iso = (ms: number): string => new Date(Math.max(0, ms)).toISOString();

export async function pageRow(pipeline: string, page: LedgerPage): Promise<Tables["ledger_pages"]> {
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
