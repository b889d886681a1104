import type { FieldMapping, Limits } from "./pipeline";

/** The question that a run answers. It holds no address and no credential. */
export interface Scope {
  pipeline: string;
  timezone: string;
  fromMs: number;
  toMs: number;
  /** Null where only a consumer group is named. */
  connector: string | null;
  identity: FieldMapping[] | null;
  eventTime: FieldMapping | null;
  upstream: { kind: "count" | "ids"; count: number } | null;
  limits: Limits;
}
