import { faultOf, type Fault, type Findings } from "@/lib/core/doctor/findings";
import type { Outages } from "@/lib/core/doctor/outages";
import type { Gap } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Collection } from "../collection";

/** The sources of a run, with a place for what is found. `facts` is filled in as a run would fill it. */
export interface Examination extends Collection {
  pipeline: Pipeline;
  findings: Findings;
  outages: Outages;
}

const COMMAND = /Run `(kafka-acls\.sh --bootstrap-server '?([^ ']+)[^`]*)`\./;

/** The source says how to allow what was denied: with an ACL, or on MSK with an IAM action. */
export const isDenial = ({ remedy }: Pick<Gap, "remedy">): boolean => /`kafka-(acls\.sh |cluster:)/.test(remedy);

/** Takes the ACL out of a denial's remedy, to be pasted with the others. Every read that lacks it is one issue. */
export function kafkaFault(failure: Pick<Gap, "reason" | "remedy">): Fault {
  const fault = faultOf(failure);
  const [said, line, brokers = ""] = COMMAND.exec(failure.remedy) ?? [];
  if (said === undefined || line === undefined) return isDenial(failure) ? { ...fault, key: failure.remedy } : fault;
  return {
    ...fault,
    fix: failure.remedy.replace(said, "Add the ACL under Missing access."),
    key: line,
    grants: [{ where: `Kafka at ${brokers}`, language: "shell", line }],
  };
}
