import type { Reader } from "@/components/shell/reader";
import { ANONYMOUS, isMember, mayChange, type Actor } from "@/lib/model/actor";
import { actorOf } from "@/lib/service/access";
import { isServiceError } from "@/lib/service/errors";
import { requestContext } from "./context";

export async function requestReader(): Promise<Reader> {
  const actor = await requestActor();
  if (!isMember(actor)) return { kind: actor.kind, member: null, mayChange: false };
  const { kind, name, role } = actor;
  return { kind: "member", member: { kind, name, role }, mayChange: mayChange(actor) };
}

/** A dead link or token is for the page to refuse. The layout still has to frame that refusal. */
async function requestActor(): Promise<Actor> {
  try {
    return actorOf(await requestContext());
  } catch (error) {
    if (isServiceError(error)) return ANONYMOUS;
    throw error;
  }
}
