import type { Facts } from "@/lib/model/facts";
import type { Scope } from "@/lib/model/scope";
import type { Entry, Tally } from "../tally";

/** The source's records of the window, by whether they are on the target. */
export interface Crossing extends Pick<Tally, "windows"> {
  topic: string;
  entries: Entry[];
  /** Whether the source's window may hold records that `entries` does not. */
  incomplete: boolean;
}

export function tallyCrossing(_scope: Scope, _facts: Facts): Crossing {
  throw new Error("TODO");
}
