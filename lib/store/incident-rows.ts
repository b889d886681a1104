import type { IncidentEvent, IncidentHeader } from "@/lib/model/incident";
import type { IncidentEventRow, IncidentRow } from "./tables";

/** For both the rows and the search. The database folds the case of ASCII only, and SQLite's LIKE stops at a NUL. */
export const folded = (text: string): string => text.normalize("NFKC").toLowerCase().replaceAll("\0", "\uFFFD");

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
