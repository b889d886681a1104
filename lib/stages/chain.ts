import type { Scope } from "@/lib/model/scope";
import { connectorStage } from "./connector/rules";
import { consumerStage } from "./consumer/rules";
import { insertStage } from "./insert/rules";
import { kafkaStage } from "./kafka/rules";
import { offsetsStage } from "./offsets/rules";
import { partitionStage } from "./partition/rules";
import type { StageDefinition } from "./stage";
import { upstreamStage } from "./upstream/rules";

/** The stages in the order in which a record passes them. */
export function chainFor(scope: Pick<Scope, "connector">): StageDefinition[] {
  const consumer = scope.connector === null ? consumerStage : connectorStage;
  return [upstreamStage, kafkaStage, consumer, offsetsStage, insertStage, partitionStage];
}
