import { z } from "zod";

export const adapterSettingsSchema = z.object({
  brokers: z.array(z.string()),
  /** Also the name of the destination. */
  topic: z.string(),
  group: z.string(),
  searchUrl: z.string(),
  searchLogin: z.object({ username: z.string(), password: z.string() }).optional(),
  index: z.string(),
  database: z.string(),
  table: z.string(),
  port: z.number(),
  logFile: z.string(),
  /** The zone of the log's times, which the log does not name. */
  timezone: z.string().default("UTC"),
  /** As in application.yml: 0 is one attempt, and -1 is for ever. */
  retries: z.number().default(3),
  terminateOnException: z.boolean().default(false),
  /** The document's field for each column that has another name there. */
  fields: z.record(z.string(), z.string()).default({}),
  /** The columns that the mapping file declares as objects, whose JSON text is parsed. */
  objFields: z.array(z.string()).default([]),
});
export type AdapterSettings = z.output<typeof adapterSettingsSchema>;
export type AdapterOptions = Partial<
  Pick<AdapterSettings, "timezone" | "retries" | "terminateOnException" | "fields" | "objFields">
>;

export type Row = Record<string, string | null>;

/** What canal puts in a Kafka record when `canal.mq.flatMessage` is on. */
export interface FlatMessage {
  id: number;
  database: string;
  table: string;
  pkNames: string[] | null;
  isDdl: boolean;
  type: string;
  es: number;
  ts: number;
  sql: string;
  sqlType: Record<string, number> | null;
  mysqlType: Record<string, string> | null;
  data: Row[] | null;
  old: Row[] | null;
  gtid: string;
}
