import type { Facts } from "@/lib/model/facts";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";

interface Asked {
  scope: Scope;
  facts: Facts;
}

/** With Kafka, the adapter's destination is the topic that it reads. */
export const destinationOf = ({ scope, facts }: Asked): string =>
  scope.index?.adapter?.destination ?? facts.target.topic ?? "";

/** Null where the adapter was not asked, did not answer or does not list the destination. */
export const switchIsOn = (asked: Asked): boolean | null =>
  valueOf(asked.facts.adapterSwitches)?.find(({ destination }) => destination === destinationOf(asked))?.on ?? null;
