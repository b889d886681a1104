import { z } from "zod";

/** What would happen if the consumers moved to the mirror's target at the time of the run. */
export const failoverSchema = z.object({});
export type Failover = z.infer<typeof failoverSchema>;
