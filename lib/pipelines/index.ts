import type { Rule } from "@/lib/core/stage";
import { distinct } from "@/lib/model/grouping";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { upstreamStage } from "@/lib/upstream/rules";
import { canalKind } from "./canal";
import { clickhouseKind } from "./clickhouse";
import type { PipelineKind } from "./kind";
import { besideMirror, mirrorKind } from "./mirror";

/** Every kind of pipeline, by where its records are bound. */
const KINDS: Record<Scope["destination"], PipelineKind> = {
  table: clickhouseKind,
  index: canalKind,
  mirror: mirrorKind,
};

/** The one place that tells the kinds apart. It takes a pipeline's config, or a run's scope. */
export function kindOf(subject: Pipeline | Scope): PipelineKind {
  const destination =
    "destination" in subject ? subject.destination : subject.sink ? "table" : subject.index ? "index" : "mirror";
  return subject.mirror && destination !== "mirror" ? besideMirror(KINDS[destination]) : KINDS[destination];
}

/** Every rule of every stage. Two kinds may each have a rule under one id. */
export const RULES: Rule[] = distinct(
  [upstreamStage, ...Object.values(KINDS).flatMap((kind) => kind.allStages)].flatMap((stage) => stage.rules),
);
