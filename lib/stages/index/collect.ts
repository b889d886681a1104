import type { Readings } from "@/lib/model/facts";
import type { SearchIndex } from "@/lib/model/search-index";
import type { Collection } from "../collection";
import type { IdSearch } from "../upstream/collect";

export function collectIndex(_collection: Collection, _index: SearchIndex): Promise<Partial<Readings>> {
  throw new Error("TODO");
}

export function searchInIndex(_collection: Collection, _index: SearchIndex): IdSearch {
  throw new Error("TODO");
}
