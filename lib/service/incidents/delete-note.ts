import { requireInvestigator } from "../access";
import { audit } from "../audit";
import type { ServiceContext } from "../context";
import { ServiceError } from "../errors";

/** For a note that holds what it should not, such as a pasted password. */
export async function deleteNote(ctx: ServiceContext, id: string, noteId: string): Promise<void> {
  requireInvestigator(ctx);
  if (!(await ctx.store.incidents.deleteNote(id, noteId))) {
    throw new ServiceError("not-found", `The incident "${id}" has no note "${noteId}".`);
  }
  await audit(ctx, "note.delete", { kind: "incident", id });
}
