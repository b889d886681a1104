import { z } from "zod";
import { countSchema } from "./accounting";
import { briefingSchema, incidentStatusSchema } from "./briefing";
import type { HttpConnection } from "./connections";
import { instantSchema } from "./time";

/** A state of a pipeline that calls someone when it begins and when it ends. The first three are parts that fail. */
export type Condition = "kafka" | "mirror" | "consumer" | "wrong" | "late";

export interface ConditionChange {
  condition: Condition;
  holds: boolean;
  summary: string;
}

/** What watch has to say. `key` names the occasion, and `summary` is made of counts and fixed phrases. */
export type Alert = { key: string; pipeline: string } & (
  | { kind: "loss"; incidentId: string; runId: string }
  | { kind: "cannot-tell"; since: string; runId: string | null; summary: string }
  | { kind: "can-tell"; runId: string | null; summary: string }
);

export const alertEventSchema = z.enum([
  "loss",
  "resolved",
  "reopened",
  "cannot-tell",
  "can-tell",
  "failing",
  "wrong",
  "late",
  "cleared",
  "test",
]);
export type AlertEvent = z.infer<typeof alertEventSchema>;

/** All that a webhook is told. It is an allow-list, and takes nothing from a run but parts of its briefing. */
export const noticeSchema = z.object({
  /** The same on every attempt, so a receiver can drop a repeat. */
  id: z.string(),
  event: alertEventSchema,
  /** Shared by an alert and those that end or renew it. */
  thread: z.string(),
  at: instantSchema,
  pipeline: z.string().nullable(),
  title: z.string(),
  summary: z.string(),
  /** The page to open, below the server's address. */
  path: z.string(),
  incident: z.object({ id: z.string(), title: z.string(), status: incidentStatusSchema }).nullable(),
  briefing: briefingSchema
    .pick({ window: true, timezone: true, standing: true, figures: true, deadline: true, causes: true, affects: true })
    .nullable(),
  undecidedSince: instantSchema.nullable(),
});
export type Notice = z.infer<typeof noticeSchema>;

/** One alert on its way to one webhook. */
export const deliverySchema = z.object({
  alertId: z.string(),
  event: alertEventSchema,
  pipeline: z.string(),
  /** The connection's name. Its address is a secret. */
  webhook: z.string(),
  raisedAt: instantSchema,
  attempts: countSchema,
  deliveredAt: instantSchema.nullable(),
  /** Null where there will be none. It also waits for earlier alerts of its pipeline to the same webhook. */
  nextAttemptAt: instantSchema.nullable(),
  /** Why the last attempt failed, and what to do. */
  error: z.string().nullable(),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const WEBHOOK_FORMATS = ["json", "slack"] as const;

/** Its `url` is a secret: for most services it is all that it takes to post. */
export interface Webhook extends HttpConnection {
  name: string;
  format: (typeof WEBHOOK_FORMATS)[number];
}
