import { faultOf, problem, subjectsOf, warning, type Fault } from "@/lib/core/doctor/findings";
import type { Examination } from "@/lib/kafka/doctor/examination";

const CHECKS = subjectsOf("connect", "Kafka Connect", { config: "Connector config", status: "Task status" });

/** The config's names win over the connector's, so one that is mistyped or out of date has a run read the wrong thing. */
function staleNames({ pipeline: { consumer }, facts: { connectorSettings } }: Examination): Fault[] {
  if (!consumer.connect || !connectorSettings.ok) return [];
  // A name that was only worked out is corrected in the config, so the two may differ.
  const { group, dlq, guessed = [] } = connectorSettings.value;
  const fix = (key: string): string => `Take \`consumer.${key}\` out, so that each run asks the connector.`;
  const faults: Fault[] = [];
  if (consumer.group !== null && consumer.group !== group && !guessed.includes("group")) {
    faults.push(
      warning(
        `\`consumer.group\` is \`${consumer.group}\`, and by its config the connector's is \`${group}\`. Another group's commits can make a record that is still to be read look lost.`,
        `${fix("group")} Keep it only if the worker's own config sets that group.`,
      ),
    );
  }
  if (consumer.dlq !== null && dlq !== null && consumer.dlq !== dlq && !guessed.includes("dlq")) {
    faults.push(
      problem(
        `\`consumer.dlq\` is \`${consumer.dlq}\`, and the connector sends its dead letters to \`${dlq}\`. A run would call them lost.`,
        fix("dlq"),
      ),
    );
  }
  return faults;
}

/** Opening the sources has made both reads, since the connector names everything else. */
export function examineConnector(examination: Examination): void {
  const { pipeline, facts, findings } = examination;
  if (!pipeline.consumer.connect) return;
  const { connectorSettings: config, connectorStatus: status } = facts;
  findings.judged(CHECKS.config, { faults: config.ok ? staleNames(examination) : [faultOf(config)] }, config);
  // Where the worker did not answer, the failed read of the config stands for the status too.
  if (!status.ok && status.evidence.join() === config.evidence.join())
    findings.notTried([CHECKS.status], "Connect could not be asked.");
  else if (status.ok && [status.value, ...status.value.tasks].some(({ state }) => state !== "RUNNING")) {
    // The read worked, but an OK beside "Task status" would be taken for health.
    const cause = `The connector \`${pipeline.consumer.connect.connector}\`, or one of its tasks, is not running.`;
    const faults = [warning(cause, "Run `rowtrace investigate` to see why, and which records wait.")];
    findings.judged(CHECKS.status, { faults }, status);
  } else
    // An unknown connector is refused twice, in different words.
    findings.read(CHECKS.status, status, (gap) => faultOf(!config.ok && config.remedy === gap.remedy ? config : gap));
}
