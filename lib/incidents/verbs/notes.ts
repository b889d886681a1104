import { INCIDENT_LIMITS, type IncidentEvent } from "@/lib/model/incident";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident } from "@/lib/service/find";
import { fields, oneOf, parseInput, typedText } from "@/lib/service/parse-input";
import { eventBy } from "./incident-input";

export const newNoteSchema = fields("A note", {
  text: typedText("the note", INCIDENT_LIMITS.noteLength).min(1, "Write the note first."),
  // People paste ids and errors into notes, so managers see only those that were meant for them.
  audience: oneOf("The audience", ["engineers", "everyone"]).default("engineers"),
});

export async function addNote(ctx: ServiceContext, id: string, raw: unknown): Promise<IncidentEvent> {
  const member = requireInvestigator(ctx);
  const { text, audience } = parseInput(newNoteSchema, raw);
  await findIncident(ctx, id);
  const note = { ...eventBy(member, "note", text), audience };
  await ctx.store.incidents.addEvent(id, note);
  await audit(ctx, "note.add", { kind: "incident", id }, `For ${audience}.`);
  return note;
}

/** For a note that holds what it should not, such as a pasted password. */
export async function deleteNote(ctx: ServiceContext, id: string, noteId: string): Promise<void> {
  requireInvestigator(ctx);
  if (!(await ctx.store.incidents.deleteNote(id, noteId))) {
    throw new ServiceError("not-found", `The incident "${id}" has no note "${noteId}".`);
  }
  await audit(ctx, "note.delete", { kind: "incident", id });
}
