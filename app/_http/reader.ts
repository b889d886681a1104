import type { Reader } from "@/components/shell/reader";
import { isMember, mayChange } from "@/lib/model/actor";
import { actorOf } from "@/lib/service/access";
import { requestContext } from "./context";

export async function requestReader(): Promise<Reader> {
  const actor = actorOf(await requestContext());
  if (!isMember(actor)) return { kind: actor.kind, member: null, mayChange: false };
  const { kind, name, role } = actor;
  return { kind: "member", member: { kind, name, role }, mayChange: mayChange(actor) };
}
