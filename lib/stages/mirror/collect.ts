import type { Readings } from "@/lib/model/facts";
import type { Mirror } from "@/lib/model/mirror";
import type { Collection } from "../collection";

export function collectMirror(_collection: Collection, _mirror: Mirror): Promise<Partial<Readings>> {
  throw new Error("TODO");
}
