import type { Case } from "@/lib/core/case";
import { bucketOf, type Entry } from "@/lib/core/classification";
import { recordsIn } from "@/lib/core/segments";
import { isInTable } from "@/lib/model/accounting";
import { valueOf } from "@/lib/model/observed";
import type { Coverage } from "@/lib/model/run";
import type { FixedStageId } from "@/lib/model/stage";
import { inTable, type Whereabouts } from "@/lib/upstream/journeys";
import { formatCount, plural } from "@/lib/wording/count";
import { writerOf } from "./writers";

export function coverageOf({ segments, scope, accounting, facts }: Case): Coverage {
  const decided = segments.filter((segment) => segment.bucket !== "unknown");
  const byLedger = recordsIn(decided.filter((segment) => segment.method === "ledger"));
  const byIdentity = recordsIn(segments.filter((segment) => segment.method === "identity"));
  const sampled = byIdentity > 0 && decided.some((segment) => segment.method === "ledger" && segment.firstMs === null);
  const looked = `The ${scope.identity ? "ids" : "rows"} of ${plural(byIdentity, "record")} were looked up in the table`;
  const logged = `ClickHouse's insert logs alone decided ${byIdentity > 0 ? `the other ${formatCount(byLedger)}` : plural(byLedger, "record")}`;
  const noIds = scope.identity
    ? "No id could be looked up"
    : "No id was looked up, since the pipeline has no `identity`";
  let summary = `${noIds}.`;
  if (byIdentity > 0) summary = byLedger > 0 ? `${looked}${sampled ? ", as a sample" : ""}. ${logged}.` : `${looked}.`;
  else if (byLedger > 0) summary = `${logged}. ${summary}`;
  else if (accounting === null || accounting.total === 0) summary = "No record was checked.";
  const compared = valueOf(facts.values)?.records ?? 0;
  if (compared > 0) summary += ` The values of ${formatCount(compared)} were compared with their rows.`;
  return { byLedger, byIdentity, sampled, compared, summary };
}

function lastStageOf({ decision }: Entry, rows: number, consumer: FixedStageId): FixedStageId {
  const bucket = bucketOf(decision);
  if (
    bucket === "deadLettered" ||
    ["filtered", "tombstone", "rowless", "never-sent", "left-out", "unparsed"].includes(decision.reason)
  )
    return consumer;
  if (bucket === "removed" || ["collapsed", "folded"].includes(decision.reason) || (rows > 0 && isInTable(bucket)))
    return "partition";
  if (decision.logged || decision.attempt || decision.reason === "buffered") return "insert";
  return decision.reason === "absent" ? consumer : "kafka";
}

export const whereabouts: Whereabouts = {
  last: "partition",
  placeOf: (entry, { scope, facts }) => {
    const table = inTable(valueOf(facts.rows)?.byId.get(entry.record?.id ?? "") ?? []);
    return { lastStage: lastStageOf(entry, table.rows, writerOf(scope).stage.id), ...table };
  },
};
