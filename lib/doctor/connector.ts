import type { Examination } from "./examination";
import { faultOf, subjectsOf, warning } from "./findings";

const CHECKS = subjectsOf("connect", "Kafka Connect", { config: "Connector config", status: "Task status" });

/** Opening the sources has made both reads, since the connector names everything else. */
export function examineConnector({ pipeline, facts, findings }: Examination): void {
  if (!pipeline.consumer.connect) return;
  const { connectorSettings: config, connectorStatus: status } = facts;
  findings.read(CHECKS.config, config);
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
