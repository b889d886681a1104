import type { Failover } from "@/lib/model/failover";
import type { Case } from "../case";

export function failoverOf(_investigated: Case): Failover {
  throw new Error("TODO");
}
