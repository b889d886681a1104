import { z } from "zod";
import type { SearchIndex } from "@/lib/model/search-index";
import type { KeyPath, Mistake } from "./mistake";
import type { Keys } from "./keys";
import { section } from "./values";

export const INDEX_KINDS = ["elasticsearch", "opensearch"] as const;

export const indexConnection = section("search: { kind: opensearch, url: … }", { kind: z.literal(INDEX_KINDS) });
export const canalConnection = section("adapter: { kind: canal, url: … }", { kind: z.literal("canal") });
export const canal = section("canal: { table: works }", {});

/** The rules that span the keys of a pipeline whose sink is an index, before validation. */
export function checkIndex(_path: KeyPath, _pipeline: Keys): Mistake[] {
  return [];
}

export function buildIndex(
  _connection: z.output<typeof indexConnection>,
  _name: string,
  _entry: z.output<typeof canal> | undefined,
  _adapter: (name: string) => z.output<typeof canalConnection>,
): SearchIndex {
  throw new Error("TODO");
}
