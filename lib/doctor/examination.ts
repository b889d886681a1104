import type { Pipeline } from "@/lib/model/pipeline";
import type { Session } from "@/lib/sources/clickhouse/session";
import type { Collection } from "@/lib/stages/collection";
import type { Grants } from "./clickhouse-grants";
import type { Findings } from "./findings";
import type { Outages } from "./outages";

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
