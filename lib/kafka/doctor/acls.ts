import { faultOf, type Fault } from "@/lib/core/doctor/findings";
import type { Gap } from "@/lib/model/observed";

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
