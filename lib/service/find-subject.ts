import type { Subject } from "@/lib/model/share";
import { requireInvestigator } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

/** What an id names, since the ids of runs and incidents look alike. */
export async function findSubject(ctx: ServiceContext, id: string): Promise<Subject> {
  requireInvestigator(ctx);
  if (await ctx.store.runs.summary(id)) return { kind: "run", id };
  if (await ctx.store.incidents.header(id)) return { kind: "incident", id };
  throw new ServiceError("not-found", `There is no run or incident "${id}". Its id ends its page's address.`);
}
