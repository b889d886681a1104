import { sql, type ExpressionBuilder, type Kysely } from "kysely";
import type { IncidentStatus } from "@/lib/model/briefing";
import { incidentHeaderSchema, type IncidentEvent, type IncidentHeader } from "@/lib/model/incident";
import type { RunSummary } from "@/lib/model/run-state";
import { addsOnce, atomically, changes } from "./database";
import { summaryOf } from "./runs";
import type { Tables } from "./tables";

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
        if (!(await addsOnce(tx, "incident_runs", { runId, incidentId: header.id }, "runId"))) throw refusal(runId);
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
      .innerJoin("incidents", "incidents.id", "incidentId")
      .selectAll("incidents")
      .where("runId", "=", runId)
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
      if (!(await addsOnce(tx, "incident_runs", { runId, incidentId: id }, "runId"))) return false;
      await touch(tx, id, new Date().toISOString());
      return true;
    });
  }

  /** False where it is the incident's only run. */
  removeRun(id: string, runId: string, event: IncidentEvent): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      const others = tx.selectFrom("incident_runs").select("runId").where("incidentId", "=", id);
      const own = tx.deleteFrom("incident_runs").where("incidentId", "=", id).where("runId", "=", runId);
      const removed = await changes(
        tx,
        own.where((eb) => eb.exists(others.where("runId", "<>", runId))),
      );
      if (removed) await record(tx, id, event);
      return removed;
    });
  }

  /** Oldest first. */
  async runs(id: string): Promise<RunSummary[]> {
    const rows = await this.db
      .selectFrom("incident_runs")
      .innerJoin("runs", "runs.id", "runId")
      .selectAll("runs")
      .where("incidentId", "=", id)
      .orderBy("startedAt")
      .orderBy("runs.id")
      .execute();
    return rows.map(summaryOf);
  }

  /** False where an event of any incident has that id already, and then nothing changes. */
  addEvent(id: string, event: IncidentEvent): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      if (!(await addsOnce(tx, "incident_events", eventRow(id, event), "id"))) return false;
      await touch(tx, id, event.at);
      return true;
    });
  }

  /** False where the incident has no such note. */
  deleteNote(id: string, noteId: string): Promise<boolean> {
    const notes = this.db.deleteFrom("incident_events").where("incidentId", "=", id).where("kind", "=", "note");
    return changes(this.db, notes.where("id", "=", noteId));
  }

  /** Oldest first. */
  events(id: string): Promise<IncidentEvent[]> {
    return this.db
      .selectFrom("incident_events")
      .select(["id", "at", "kind", "author", "audience", "text"])
      .where("incidentId", "=", id)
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
      .orderBy("createdAt", "desc")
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
        const notes = eb.selectFrom("incident_events").select("at").whereRef("incidentId", "=", "incidents.id");
        const readable = allNotes ? notes : notes.where("audience", "=", "everyone");
        return eb.or([
          holds("incidents.searchText"),
          eb.exists(runsOf(eb).where(holds("pipeline"))),
          eb.exists(readable.where(holds("incident_events.searchText"))),
        ]);
      });
    }
    if (before) {
      query = query.where((eb) => eb(eb.refTuple("createdAt", "id"), "<", eb.tuple(before.createdAt, before.id)));
    }
    return (await query.orderBy("createdAt", "desc").orderBy("id", "desc").limit(limit).execute()).map(incidentOf);
  }
}

function runsOf(eb: ExpressionBuilder<Tables, "incidents">) {
  return eb
    .selectFrom("incident_runs")
    .innerJoin("runs", "runs.id", "runId")
    .select("runId")
    .whereRef("incidentId", "=", "incidents.id");
}

async function touch(db: Kysely<Tables>, id: string, at: string): Promise<void> {
  await db.updateTable("incidents").set({ updatedAt: at }).where("id", "=", id).execute();
}

async function record(db: Kysely<Tables>, id: string, event: IncidentEvent): Promise<void> {
  await db.insertInto("incident_events").values(eventRow(id, event)).execute();
  await touch(db, id, event.at);
}

/** For both the rows and the search. The database folds the case of ASCII only, and SQLite's LIKE stops at a NUL. */
const folded = (text: string): string => text.normalize("NFKC").toLowerCase().replaceAll("\0", "\uFFFD");

export function incidentRow({ imported, ...header }: IncidentHeader): Tables["incidents"] {
  const searchText = folded([header.id, header.title, header.owner ?? ""].join("\n"));
  return { ...header, origin: imported ? "imported" : "local", searchText };
}

export function incidentOf(row: Tables["incidents"]): IncidentHeader {
  return incidentHeaderSchema.parse({ ...row, imported: row.origin === "imported" });
}

export function eventRow(incidentId: string, event: IncidentEvent): Tables["incident_events"] {
  return { ...event, incidentId, searchText: event.kind === "note" ? folded(event.text) : "" };
}
