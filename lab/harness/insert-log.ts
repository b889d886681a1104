import { CLUSTER } from "../services/clickhouse-config";
import type { Pipeline, Produced } from "./pipeline";

/** What ClickHouse logged about one attempt to insert a batch. */
export interface LoggedInsert {
  /** query_log row types, in order. */
  events: string[];
  exceptionCode: number;
  /** The error code of each NewPart row: 0 was written, 389 was deduplicated. */
  partErrors: number[];
}

/** The token of the insert that holds exactly these records, which are of one partition and in order. */
export function tokenOf(pipeline: Pipeline, batch: Produced[]): string {
  const [first, last] = [batch.at(0), batch.at(-1)];
  if (!first || !last) throw new Error("An empty batch has no token.");
  return `${pipeline.names.topic}-${first.partition}-${first.offset}-${last.offset}`;
}

/** Every attempt with this token, on any node, oldest first. */
export async function loggedInserts(pipeline: Pipeline, token: string): Promise<LoggedInsert[]> {
  const { clickhouse } = pipeline.lab;
  await pipeline.onEveryNode("SYSTEM FLUSH LOGS");
  const attempts = await clickhouse.rows<Omit<LoggedInsert, "partErrors"> & { id: string }>(
    `SELECT query_id AS id, arrayMap(x -> toString(x), arraySort(groupArray(type))) AS events,
            max(exception_code) AS exceptionCode
     FROM clusterAllReplicas(${CLUSTER}, system.query_log)
     WHERE query_kind = 'Insert' AND Settings['insert_deduplication_token'] = {token:String}
     GROUP BY query_id ORDER BY min(event_time_microseconds)`,
    { token },
  );
  // Each log is flushed on its own, so an attempt that ended a moment ago can be in query_log without its parts.
  await pipeline.onEveryNode("SYSTEM FLUSH LOGS");
  const parts = await clickhouse.rows<{ id: string; error: number }>(
    `SELECT query_id AS id, error FROM clusterAllReplicas(${CLUSTER}, system.part_log)
     WHERE event_type = 'NewPart' AND table = {table:String} ORDER BY event_time_microseconds`,
    { table: pipeline.names.table },
  );
  return attempts.map(({ id, ...attempt }) => ({
    ...attempt,
    partErrors: parts.filter((part) => part.id === id).map(({ error }) => error),
  }));
}

/** For each attempt to insert exactly these records: its exception code, and the error code of each of its parts. */
export async function insertOutcomes(pipeline: Pipeline, batch: Produced[]): Promise<Omit<LoggedInsert, "events">[]> {
  const attempts = await loggedInserts(pipeline, tokenOf(pipeline, batch));
  return attempts.map(({ exceptionCode, partErrors }) => ({ exceptionCode, partErrors }));
}
