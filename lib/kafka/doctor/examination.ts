import type { Findings } from "@/lib/core/doctor/findings";
import type { Outages } from "@/lib/core/doctor/outages";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Session } from "@/lib/pipelines/clickhouse/client/session";
import type { Grants } from "@/lib/pipelines/clickhouse/doctor/grants";
import type { Collection } from "../collection";

/** The sources of a run, with a place for what is found. `facts` is filled in as a run would fill it. */
export interface Examination extends Collection {
  pipeline: Pipeline;
  findings: Findings;
  outages: Outages;
}

export interface TableExamination extends Examination {
  clickhouse: Session;
  grants: Grants;
}
