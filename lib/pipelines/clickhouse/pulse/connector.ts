import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import type { Backlog } from "@/lib/kafka/offsets/backlog";
import type { SharedReads } from "@/lib/kafka/shared-reads";
import type { Evidence } from "@/lib/model/evidence";
import type { ConnectorStatus } from "@/lib/model/facts/connector";
import { unread, type Symptom } from "@/lib/model/health";
import { gap, valueOf, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { formatCount, plural } from "@/lib/wording/count";
import { disclosable } from "../writers/connect/client/config-secrets";
import { ConnectClient, listConnectors, readStatus } from "../writers/connect/client/source";
import { namesOf, type ConnectorConfig } from "../writers/connect/settings";

export interface ConnectorPulse extends ReturnType<typeof namesOf> {
  /** Null where it was not seen. */
  config: ConnectorConfig | null;
  status: Observed<ConnectorStatus>;
  evidence: Evidence[];
}

/** All of a connection's configs come in one list. A task's error is read for its own pipeline, whose masks it needs. */
export async function readConnector(pipeline: Pipeline, reads: SharedReads): Promise<ConnectorPulse | null> {
  if (!pipeline.consumer.connect) return null;
  const { connection, connector: name } = pipeline.consumer.connect;
  const all = await reads.once(connection, "connectors", () => listConnectors(connection, reads.recorder));
  const own = valueOf(all)?.find((one) => one.name === name);
  const recorder = new Recorder(reads.signal, pipeline.limits, maskFor(pipeline), {
    whole: reads.recorder,
    prefix: "c",
  });
  const client = new ConnectClient(connection, recorder);
  const { id = null, config = null } = own ?? {};
  disclosable(config ?? {}, recorder.redactor);
  const absent = all.ok ? gap(`Connect has no connector named \`${name}\`.`, client.checkName()) : all;
  const status = own ? await reads.inTurn(connection, () => readStatus(client, name)) : absent;
  const evidence = own ? recorder.evidence : reads.recorder.cited(all.evidence);
  return { ...namesOf(client.api, { name, id, config }), config, status, evidence };
}

export function connectorStanding(
  status: Observed<ConnectorStatus>,
  { overdueMs, lag }: Backlog,
): { writer: string | null; symptoms: Symptom[] } {
  if (!status.ok) return { writer: null, symptoms: [unread("The connector", status)] };
  const { state, rootCause, tasks } = status.value;
  const waiting = lag ? `, with ${plural(lag, "record")} waiting` : "";
  const failed = tasks.filter((task) => task.state === "FAILED");
  if (state === "FAILED" || failed.length > 0) {
    const which =
      failed.length > 0 ? `${formatCount(failed.length)} of ${plural(tasks.length, "task")}` : "The connector";
    const detail = failed[0]?.rootCause ?? rootCause ?? undefined;
    return {
      writer: "Failed",
      symptoms: [{ health: "failing", summary: `${which} failed${waiting}.`, detail, sinceMs: overdueMs }],
    };
  }
  const idle = [state, ...tasks.map((task) => task.state)].find((one) => one !== "RUNNING");
  if (idle === undefined && tasks.length > 0)
    return { writer: `${plural(tasks.length, "task")} running`, symptoms: [] };
  const writer = idle === "PAUSED" ? "Paused" : idle === "STOPPED" ? "Stopped" : "Not running";
  const summary = `The connector is ${writer.toLowerCase()}${waiting}.`;
  return { writer, symptoms: [{ health: overdueMs === null ? "degraded" : "failing", summary, sinceMs: overdueMs }] };
}
