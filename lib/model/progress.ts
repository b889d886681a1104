import { z } from "zod";
import { countSchema } from "./accounting";
import { stageIdSchema, stageSchema } from "./stage";

export const progressSchema = z.object({
  /** What is being read, in a few words. */
  activity: z.string(),
  stepsDone: countSchema,
  stepsTotal: countSchema,
  /** The whole chain. A stage has a result only once no further read can turn it from clear to failing. */
  stages: z.array(z.object({ id: stageIdSchema, result: stageSchema.nullable() })),
});
export type Progress = z.infer<typeof progressSchema>;
