import { adapterLogRules } from "../adapter-log/rules";
import type { StageDefinition } from "../stage";

/** It stands where a plain consumer's stage would. */
export const adapterStage: StageDefinition = {
  id: "consumer",
  rules: [...adapterLogRules],
  readings: ({ facts }) => [facts.group, facts.adapterLog],
  describe: () => ({ headline: "TODO", note: "" }),
};

export const indexStage: StageDefinition = {
  id: "index",
  rules: [],
  readings: () => [],
  describe: () => ({ headline: "TODO", note: "" }),
};
