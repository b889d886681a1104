import { targetOf, type Writer } from "../writer";
import { collectFilterSigns } from "./collect-filter-signs";
import { consumerStage } from "./rules";

/** Any consumer that is known by its group alone. */
export const consumerWriter: Writer = {
  name: "consumer",
  scope: () => ({}),
  discover: (pipeline) => Promise.resolve({ target: targetOf(pipeline, pipeline.kafka.topic, {}) }),
  collect: async (collection) => ({ filterSigns: await collectFilterSigns(collection) }),
  stage: consumerStage,
};
