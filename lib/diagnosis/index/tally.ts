import type { Facts } from "@/lib/model/facts";
import type { Scope } from "@/lib/model/scope";
import type { Tally } from "../tally";

/** One entry for each row of each message, so several can have one offset. */
export function tallyRows(_scope: Scope, _facts: Facts): Tally {
  throw new Error("TODO");
}
