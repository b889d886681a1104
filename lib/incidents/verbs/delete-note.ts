import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

/** For a note that holds what it should not, such as a pasted password. */
export async function deleteNote(ctx: ServiceContext, id: string, noteId: string): Promise<void> {
  requireInvestigator(ctx);
  if (!(await ctx.store.incidents.deleteNote(id, noteId))) {
    throw new ServiceError("not-found", `The incident "${id}" has no note "${noteId}".`);
  }
  await audit(ctx, "note.delete", { kind: "incident", id });
}
