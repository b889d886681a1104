import type { About } from "@/lib/core/stage";
import type { Facts } from "@/lib/model/facts";
import type { TableName } from "@/lib/model/facts/table";
import type { Gap, Observed } from "@/lib/model/observed";
import type { RiskCheck } from "@/lib/model/risk";
import type { Scope } from "@/lib/model/scope";

export interface Setup extends Pick<
  Facts,
  "connectorSettings" | "layout" | "topicSettings" | "table" | "logs" | "nowMs" | "route"
> {
  scope: Scope;
  logLifetimeMs: Observed<number | null>;
  /** Whether the topic holds records from before the logs begin. */
  outlivesLogs: Observed<boolean>;
  deduplicationWindow: Observed<number>;
  /** Why Kafka does not bear out a dead-letter topic that the connector's config does not spell out, if it does not. */
  dlqDoubt: Observed<Gap | null>;
  /** Whether a view keeps the records that a Kafka table cannot parse. */
  keepsErrors: boolean;
  /** The other Kafka tables that read the topic in its group. */
  rivals: Observed<TableName[]>;
}

export type Judgement = Pick<RiskCheck, "status" | "detail" | "fix">;

export interface Risk extends Pick<About, "id" | "meaning"> {
  title: string;
  /** False where the config gives it nothing to judge. It is then left out, and not called clear. */
  applies?: (setup: Setup) => boolean;
  /** The readings that it needs. If one is missing, the risk is unknown and `judge` is not asked. */
  needs: (setup: Setup) => Observed<unknown>[];
  /** Null where the pipeline is clear of it. */
  judge: (setup: Setup) => Judgement | null;
}

export const high = (detail: string, fix: string): Judgement => ({ status: "high", detail, fix });
export const medium = (detail: string, fix: string): Judgement => ({ status: "medium", detail, fix });
export const unknown = ({ reason, remedy }: Pick<Gap, "reason" | "remedy">): Judgement => ({
  status: "unknown",
  detail: reason,
  fix: remedy,
});
