import type { StageDefinition } from "../stage";

export const mirrorStage: StageDefinition = {
  id: "mirror",
  rules: [],
  readings: () => [],
  describe: () => ({ headline: "TODO", note: "" }),
};
