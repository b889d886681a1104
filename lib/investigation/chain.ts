import type { StageDefinition } from "@/lib/core/stage";
import { offsetsStage } from "@/lib/kafka/offsets/rules";
import { kafkaStage } from "@/lib/kafka/topic/rules";
import type { Scope } from "@/lib/model/scope";
import { adapterStage, indexStage } from "@/lib/pipelines/canal/rules";
import { insertStage } from "@/lib/pipelines/clickhouse/ledger/rules";
import { partitionStage } from "@/lib/pipelines/clickhouse/table/rules";
import { connectorStage } from "@/lib/pipelines/clickhouse/writers/connect/rules";
import { consumerStage } from "@/lib/pipelines/clickhouse/writers/consumer/rules";
import { mirrorStage } from "@/lib/pipelines/mirror/rules";
import { upstreamStage } from "@/lib/upstream/rules";

/** The stages in the order in which a record passes them. */
export function chainFor({
  connector,
  destination = "table",
  mirror,
}: Pick<Scope, "connector" | "destination" | "mirror">): StageDefinition[] {
  const onwards = {
    table: [connector === null ? consumerStage : connectorStage, offsetsStage, insertStage, partitionStage],
    index: [adapterStage, offsetsStage, indexStage],
    mirror: [],
  };
  const before = mirror?.direction === "in" ? [mirrorStage] : [];
  const after = mirror?.direction === "out" ? [mirrorStage] : [];
  return [upstreamStage, ...before, kafkaStage, ...after, ...onwards[destination]];
}
