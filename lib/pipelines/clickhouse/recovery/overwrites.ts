import type { Case } from "@/lib/core/case";
import type { Entry } from "@/lib/core/classification";
import { offsetsPhrase } from "@/lib/core/phrases";
import { placeOf } from "@/lib/model/facts/records";
import { valueOf } from "@/lib/model/observed";
import type { PlanStep } from "@/lib/model/plan";
import { plural } from "@/lib/wording/count";
import { isReplacing } from "../table/removal-finder";

/** A replayed record counts as the newest of its key. Where it may not be, the plan gives no command that sends it. */
export function withoutOverwrites({ scope, facts }: Case, entries: Entry[]): { safe: Entry[]; step: PlanStep[] } {
  const table = valueOf(facts.table);
  if (entries.length > 0 && table && isReplacing(table) && scope.identity === null) {
    const detail =
      "The table keeps one row of each sorting key, so a replay could replace a newer one. Name the key's columns in `identity` and run again: the plan then sends only what no later record has replaced.";
    return {
      safe: [],
      step: [{ kind: "resend", title: "Give the pipeline an identity first", detail, command: null }],
    };
  }
  const outdated = new Set(valueOf(facts.replays)?.outdated?.map(placeOf));
  const isOutdated = ({ partition, start }: Entry): boolean => outdated.has(placeOf({ partition, offset: start }));
  const held = entries.filter(isOutdated);
  if (held.length === 0) return { safe: entries, step: [] };
  const title = `Insert ${plural(held.length, "record")} into the table by hand`;
  const detail = `Their keys have newer values, which compaction would delete if these were sent again, so no command here includes them. They are ${offsetsPhrase(held)}.`;
  return {
    safe: entries.filter((entry) => !isOutdated(entry)),
    step: [{ kind: "resend", title, detail, command: null }],
  };
}
