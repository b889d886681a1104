import type { Entry } from "@/lib/diagnosis/tally";
import type { PlanStep } from "@/lib/model/plan";
import { offsetsPhrase } from "@/lib/stages/phrases";
import { plural } from "@/lib/wording/count";

/** kcat cannot write a binary header, and without it no consumer could read the copy. */
export const needsHeaders = ({ record }: Entry): boolean => record?.schemaInHeader === true;

/** What to do about those of `entries` that the commands have to leave out. */
export function headerBoundSteps(entries: Entry[]): PlanStep[] {
  const bound = entries.filter(needsHeaders);
  if (bound.length === 0) return [];
  return [
    {
      kind: "resend",
      title: `Copy ${plural(bound.length, "record")} with a client that keeps headers`,
      detail: `Their schema's id is in a binary header, which kcat cannot carry, so no command here includes them. Read them as raw bytes and produce each with its key, value and headers, or have upstream send them again. They are ${offsetsPhrase(bound)}.`,
      command: null,
    },
  ];
}
