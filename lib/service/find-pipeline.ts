import type { Config } from "@/lib/config/load";
import type { Pipeline } from "@/lib/model/pipeline";
import { ServiceError } from "./errors";

export function findPipeline(config: Config, id: string): Pipeline {
  const pipeline = config.pipelines.get(id);
  if (pipeline) return pipeline;
  const known = [...config.pipelines.keys()].join(", ") || "none";
  throw new ServiceError("not-found", `There is no pipeline "${id}" in the config. It has: ${known}.`, "pipeline");
}
