import { type Actor, mayChange } from "@/lib/model/actor";

/** What decides which controls a page has. The service decides what they can do. */
export interface Reader {
  mayChange: boolean;
  /** A share link's holder, who can reach nothing outside of the link. */
  viaLink: boolean;
  /** No sign-in is configured, so the server answers only on its own computer. */
  localOnly: boolean;
}

export function readerOf(actor: Actor): Reader {
  return { mayChange: mayChange(actor), viaLink: actor.kind === "link", localOnly: actor.kind === "operator" };
}
