import { sql, type ExpressionBuilder, type Kysely } from "kysely";
import type { IncidentStatus } from "@/lib/model/briefing";
import type { IncidentEvent, IncidentHeader } from "@/lib/model/incident";
import type { RunSummary } from "@/lib/model/run-state";
import { atomically } from "./database";
import { summaryOf } from "./runs";
import type { IncidentEventRow, IncidentRow, Tables } from "./tables";

export interface IncidentQuery {
  status?: IncidentStatus;
  pipeline?: string;
  /** Each must be in the title, the owner, a pipeline's name or a note. */
  words: string[];
  /** Without this, a search would tell a viewer what the engineers' notes hold. */
  allNotes: boolean;
  before?: IncidentHeader;
  limit: number;
}

/** A run is in at most one incident, and an incident has at least one run. */
export class IncidentStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Where a run is in another incident, it stores nothing and throws what `refusal` makes. */
  async create(
    header: IncidentHeader,
    runIds: string[],
    opened: IncidentEvent,
    refusal: (runId: string) => Error,
  ): Promise<void> {
    await atomically(this.db, async (tx) => {
      await tx.insertInto("incidents").values(incidentRow(header)).execute();
      for (const runId of runIds) {
        if (!(await attach(tx, header.id, runId))) throw refusal(runId);
      }
      await tx.insertInto("incident_events").values(eventRow(header.id, opened)).execute();
    });
  }

  async header(id: string): Promise<IncidentHeader | null> {
    const row = await this.db.selectFrom("incidents").selectAll().where("id", "=", id).executeTakeFirst();
    return row ? incidentOf(row) : null;
  }

  async holding(runId: string): Promise<IncidentHeader | null> {
    const row = await this.db
      .selectFrom("incident_runs")
      .innerJoin("incidents", "incidents.id", "incident_id")
      .selectAll("incidents")
      .where("run_id", "=", runId)
      .executeTakeFirst();
    return row ? incidentOf(row) : null;
  }

  /** `edit` is called again if the row changes meanwhile, so two people who change different fields both get their way. */
  change(
    id: string,
    edit: (now: IncidentHeader) => { header: IncidentHeader; event: IncidentEvent } | null,
  ): Promise<IncidentEvent | null> {
    return atomically(this.db, async (tx) => {
      const row = await tx.selectFrom("incidents").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
      const edited = edit(incidentOf(row));
      if (!edited) return null;
      await tx.updateTable("incidents").set(incidentRow(edited.header)).where("id", "=", id).execute();
      await record(tx, id, edited.event);
      return edited.event;
    });
  }

  /** False where the run is in an incident already. */
  addRun(id: string, runId: string): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      if (!(await attach(tx, id, runId))) return false;
      await touch(tx, id, new Date().toISOString());
      return true;
    });
  }

  /** False where it is the incident's only run. */
  removeRun(id: string, runId: string, event: IncidentEvent): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      const others = tx.selectFrom("incident_runs").select("run_id").where("incident_id", "=", id);
      const { numDeletedRows } = await tx
        .deleteFrom("incident_runs")
        .where("incident_id", "=", id)
        .where("run_id", "=", runId)
        .where((eb) => eb.exists(others.where("run_id", "<>", runId)))
        .executeTakeFirstOrThrow();
      if (numDeletedRows > 0n) await record(tx, id, event);
      return numDeletedRows > 0n;
    });
  }

  /** Oldest first. */
  async runs(id: string): Promise<RunSummary[]> {
    const rows = await this.db
      .selectFrom("incident_runs")
      .innerJoin("runs", "runs.id", "run_id")
      .selectAll("runs")
      .where("incident_id", "=", id)
      .orderBy("started_at")
      .orderBy("runs.id")
      .execute();
    return rows.map(summaryOf);
  }

  async addEvent(id: string, event: IncidentEvent): Promise<void> {
    await atomically(this.db, (tx) => record(tx, id, event));
  }

  /** False where the incident has no such note. */
  async deleteNote(id: string, noteId: string): Promise<boolean> {
    const { numDeletedRows } = await this.db
      .deleteFrom("incident_events")
      .where((eb) => eb.and({ id: noteId, incident_id: id, kind: "note" }))
      .executeTakeFirstOrThrow();
    return numDeletedRows > 0n;
  }

  /** Oldest first. */
  events(id: string): Promise<IncidentEvent[]> {
    return this.db
      .selectFrom("incident_events")
      .select(["id", "at", "kind", "author", "audience", "text"])
      .where("incident_id", "=", id)
      .orderBy("at")
      .orderBy("id")
      .execute();
  }

  /** Those that are not resolved, newest first. An imported one is another installation's business. */
  async unresolved(pipeline: string): Promise<string[]> {
    const rows = await this.db
      .selectFrom("incidents")
      .select("id")
      .where("status", "<>", "resolved")
      .where("origin", "=", "local")
      .where((eb) => eb.exists(runsOf(eb).where("pipeline", "=", pipeline)))
      .orderBy("created_at", "desc")
      .orderBy("id")
      .execute();
    return rows.map(({ id }) => id);
  }

  /** Newest first. */
  async list({ status, pipeline, words, allNotes, before, limit }: IncidentQuery): Promise<IncidentHeader[]> {
    let query = this.db.selectFrom("incidents").selectAll();
    if (status) query = query.where("status", "=", status);
    if (pipeline !== undefined) query = query.where((eb) => eb.exists(runsOf(eb).where("pipeline", "=", pipeline)));
    for (const word of words) {
      const pattern = `%${folded(word).replace(/[!%_]/g, "!$&")}%`;
      const holds = (column: string) => sql<boolean>`lower(${sql.ref(column)}) like ${pattern} escape '!'`;
      query = query.where((eb) => {
        const notes = eb.selectFrom("incident_events").select("at").whereRef("incident_id", "=", "incidents.id");
        const readable = allNotes ? notes : notes.where("audience", "=", "everyone");
        return eb.or([
          holds("incidents.search_text"),
          eb.exists(runsOf(eb).where(holds("pipeline"))),
          eb.exists(readable.where(holds("incident_events.search_text"))),
        ]);
      });
    }
    if (before) {
      query = query.where((eb) => eb(eb.refTuple("created_at", "id"), "<", eb.tuple(before.createdAt, before.id)));
    }
    return (await query.orderBy("created_at", "desc").orderBy("id", "desc").limit(limit).execute()).map(incidentOf);
  }
}

function runsOf(eb: ExpressionBuilder<Tables, "incidents">) {
  return eb
    .selectFrom("incident_runs")
    .innerJoin("runs", "runs.id", "run_id")
    .select("run_id")
    .whereRef("incident_id", "=", "incidents.id");
}

async function attach(db: Kysely<Tables>, id: string, runId: string): Promise<boolean> {
  const added = await db
    .insertInto("incident_runs")
    .values({ run_id: runId, incident_id: id })
    .onConflict((conflict) => conflict.column("run_id").doNothing())
    .returning("run_id")
    .executeTakeFirst();
  return added !== undefined;
}

async function touch(db: Kysely<Tables>, id: string, at: string): Promise<void> {
  await db.updateTable("incidents").set({ updated_at: at }).where("id", "=", id).execute();
}

async function record(db: Kysely<Tables>, id: string, event: IncidentEvent): Promise<void> {
  await db.insertInto("incident_events").values(eventRow(id, event)).execute();
  await touch(db, id, event.at);
}

/** For both the rows and the search. The database folds the case of ASCII only, and SQLite's LIKE stops at a NUL. */
const folded = (text: string): string => text.normalize("NFKC").toLowerCase().replaceAll("\0", "\uFFFD");

export function incidentRow(header: IncidentHeader): IncidentRow {
  return {
    id: header.id,
    title: header.title,
    status: header.status,
    owner: header.owner,
    next_update_at: header.nextUpdateAt,
    origin: header.imported ? "imported" : "local",
    created_at: header.createdAt,
    updated_at: header.updatedAt,
    search_text: folded([header.id, header.title, header.owner ?? ""].join("\n")),
  };
}

export function incidentOf(row: IncidentRow): IncidentHeader {
  return {
    id: row.id,
    title: row.title,
    status: row.status,
    owner: row.owner,
    nextUpdateAt: row.next_update_at,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
    imported: row.origin === "imported",
  };
}

export function eventRow(incidentId: string, event: IncidentEvent): IncidentEventRow {
  return { ...event, incident_id: incidentId, search_text: event.kind === "note" ? folded(event.text) : "" };
}
