import { bucketOf, sentenceOf, type Entry } from "@/lib/core/classification";
import type { Case } from "@/lib/core/case";
import type { Collection } from "@/lib/kafka/collection";
import { isInTable, isMissing, type Bucket } from "@/lib/model/accounting";
import type { Followed, Waypoint } from "@/lib/model/id-search";
import type { RunRequest } from "@/lib/model/request";
import type { Diagnosis } from "@/lib/model/run";
import { isHop, labelOf } from "@/lib/model/stage";
import { kindOf } from "@/lib/pipelines";
import { caseOf } from "../diagnose";

function stateOf(bucket: Bucket): Waypoint["state"] {
  if (isInTable(bucket)) return "passed";
  return isMissing(bucket)
    ? "stopped"
    : bucket === "pending"
      ? "waiting"
      : bucket === "byDesign"
        ? "left-out"
        : "unknown";
}

/** The stages after Kafka's, up to the last that saw the record. */
function alongStages(investigated: Case, entry: Entry, { stages }: Diagnosis): Waypoint[] {
  const { lastStage } = kindOf(investigated.scope).whereabouts.placeOf(entry, investigated);
  const after = stages.slice(stages.findIndex(({ id }) => id === "kafka") + 1).filter(({ id }) => id !== "offsets");
  const last = Math.max(
    0,
    after.findIndex(({ id }) => id === lastStage),
  );
  const state = stateOf(bucketOf(entry.decision));
  return after.map((stage, index) => ({
    name: labelOf(stage).name,
    state: index < last ? "passed" : index === last ? state : state === "unknown" ? state : "not-reached",
    note: index === last ? sentenceOf(entry.decision) : "",
    evidence: [],
  }));
}

/** What the run says of one of its records. Undefined where Kafka no longer gave it. */
export async function followRecord(
  collection: Collection,
  { partition, offset, id }: NonNullable<RunRequest["follow"]>,
  diagnosis: Diagnosis,
): Promise<Followed | undefined> {
  const investigated = caseOf(collection.scope, collection.facts);
  const here = investigated.entries.filter(
    (one) => one.partition === partition && one.start <= offset && offset < one.end,
  );
  // A message of canal's holds several rows.
  const entry = here.findLast(({ record }) => record?.id === id) ?? here[0];
  if (!entry) return undefined;
  const { decision } = entry;
  const [bucket, isWrong] = [bucketOf(decision), !!decision.duplicates || !!decision.altered];
  const { stages, verdict } = diagnosis;
  const blamed = decision.hop ?? verdict.stage;
  // The run may blame another record's loss.
  const findings =
    bucket === "unknown"
      ? stages.flatMap((stage) => stage.findings).filter(({ effect }) => effect === "unknown")
      : (stages.find((stage) => stage.id === blamed)?.findings ?? []);
  const isPlain = (bucket === "present" && !isWrong) || (bucket === "byDesign" && !(blamed && isHop(blamed)));
  const [why] = isPlain
    ? []
    : // How the pipeline stands now explains only why a record waits.
      findings.filter(({ effect, rule, when }) =>
        bucket === "byDesign" ? rule === "hop.left-out" : effect !== "info" && (when !== "now" || !isMissing(bucket)),
      );
  const faults = [
    decision.duplicates ? "It has surplus rows." : "",
    decision.altered ? "Its row has a wrong value." : "",
  ];
  return {
    bucket,
    isWrong,
    note: [sentenceOf(decision), ...faults].filter(Boolean).join(" "),
    why: why ? { summary: why.summary, detail: why.detail, nextStep: why.nextStep } : null,
    way: (await kindOf(collection.scope).wayOf?.(collection, entry)) ?? alongStages(investigated, entry, diagnosis),
  };
}
