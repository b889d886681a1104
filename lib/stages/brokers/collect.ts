import type { Readings } from "@/lib/model/facts";
import type { RunRequest } from "@/lib/model/request";
import type { Collection } from "../collection";

export function collectBrokers(_collection: Collection, _request: RunRequest): Promise<Partial<Readings>> {
  return Promise.resolve({});
}
