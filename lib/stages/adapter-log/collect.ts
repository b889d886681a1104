import type { AdapterLog } from "@/lib/model/adapter-log";
import type { Observed } from "@/lib/model/observed";
import type { Collection } from "../collection";

export function collectAdapterLog(_collection: Collection, _log: AdapterLog): Promise<Observed<AdapterLog>> {
  throw new Error("TODO");
}
