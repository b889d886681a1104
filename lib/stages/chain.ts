import type { Scope } from "@/lib/model/scope";
import { connectorStage } from "./connector/rules";
import { consumerStage } from "./consumer/rules";
import { adapterStage, indexStage } from "./index/rules";
import { insertStage } from "./insert/rules";
import { kafkaStage } from "./kafka/rules";
import { mirrorStage } from "./mirror/rules";
import { offsetsStage } from "./offsets/rules";
import { partitionStage } from "./partition/rules";
import type { StageDefinition } from "./stage";
import { upstreamStage } from "./upstream/rules";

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
