import type { Case } from "@/lib/core/case";
import type { Entry } from "@/lib/core/classification";
import { BAD_RECORD } from "@/lib/core/error-kinds";
import type { Assessed } from "@/lib/core/stage";
import { valueOf } from "@/lib/model/observed";
import type { PlanStep } from "@/lib/model/plan";
import { shellWord } from "@/lib/wording/shell";
import { deadLetterReplicas, passedOver, setDeadLetterTopic, skippedByState } from "../writers/passed-over";

const step = (title: string, detail: string, command: string | null = null): PlanStep => ({
  kind: "stop-loss",
  title,
  detail,
  command,
});

/** Workers before Kafka 3.8 take only a whole config, so the keys are added to it as it is. Of two, the later counts. */
function configure({ scope: { connectorCurl } }: Case, keys: Record<string, string>): string | null {
  if (!connectorCurl) return null;
  const { config } = connectorCurl;
  const put = `${config} -f -X PUT -H 'Content-Type: application/json' -d @- -o /dev/null`;
  return `config=$(${config} -f) && printf '%s,%s' "\${config%\\}*}" ${shellWord(JSON.stringify(keys).slice(1))} | ${put}`;
}

const nameFor = ({ scope }: Case): string => (scope.connector ?? "").replace(/\W/g, "_");

function keepFailedBatches(investigated: Case): Record<string, string> {
  const { facts } = investigated;
  return {
    "errors.tolerance": "all",
    "errors.deadletterqueue.topic.name": valueOf(facts.connectorSettings)?.dlq ?? `dlq-${nameFor(investigated)}`,
    "errors.deadletterqueue.topic.replication.factor": String(deadLetterReplicas(facts)),
    "errors.deadletterqueue.context.headers.enable": "true",
  };
}

/** A replay would only join the records that wait behind a task that does not run. */
function restartSteps(investigated: Case, stages: Assessed[]): PlanStep[] {
  const { scope, facts } = investigated;
  const status = valueOf(facts.connectorStatus);
  const hitBadRecord = status?.tasks.some(({ rootCause }) => BAD_RECORD.test(rootCause ?? ""));
  const call = (curl: string | undefined, method: string): string[] =>
    curl ? [`${curl} -f -X ${method} -o /dev/null`] : [];
  return stages
    .flatMap(({ findings }) => findings)
    .flatMap(({ rule, effect, summary, nextStep }) => {
      const detail = `${summary}, so a replay would wait. ${nextStep ?? ""}`;
      if (rule === "connector.task-failed") {
        const tolerate = (hitBadRecord && configure(investigated, keepFailedBatches(investigated))) || [];
        const lines = [tolerate, call(scope.connectorCurl?.restart, "POST")].flat();
        return [step("Get the failed task running", detail, lines.join("\n") || null)];
      }
      if (rule !== "connector.not-running" || effect !== "failing") return [];
      return [step("Resume the connector", detail, call(scope.connectorCurl?.resume, "PUT")[0])];
    });
}

/** What has to be so before a replay can arrive. */
export function stopLossSteps(investigated: Case, stages: Assessed[], replayable: Entry[]): PlanStep[] {
  const { facts } = investigated;
  const settings = valueOf(facts.connectorSettings);
  const cause = stages.flatMap(({ findings }) => findings).find(({ about }) => about.mendFirst);
  const state = skippedByState(investigated, passedOver(investigated));
  // New each time, since a state that is out of date may have been made by this very step.
  const own = `${nameFor(investigated)}_${Math.floor(facts.nowMs / 1000)}`;
  const dropsFailures = settings?.toleratesErrors && settings.dlq === null;
  return [
    ...(cause?.nextStep ? [step("Remove the cause", `${cause.summary}. ${cause.nextStep}`)] : []),
    ...(valueOf(facts.table)?.exists === false
      ? [step("Create the table", "Until it exists, a replay is lost the same way.")]
      : []),
    ...(state
      ? [
          step(
            "Give the connector a state of its own",
            `${state.why} ${state.fix}`,
            configure(investigated, { zkPath: `/kafka-connect-${own}`, zkDatabase: `connect_state_${own}` }),
          ),
        ]
      : []),
    ...(dropsFailures && replayable.some(({ decision }) => decision.reason !== "removed")
      ? [
          step(
            "Give the connector a dead-letter topic",
            `${setDeadLetterTopic(facts)} The next batch that fails is then kept. Let Rowtrace's user read that topic.`,
            configure(investigated, keepFailedBatches(investigated)),
          ),
        ]
      : []),
    ...restartSteps(investigated, stages),
  ];
}
