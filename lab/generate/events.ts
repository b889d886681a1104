import type { Pipeline, Produced } from "../harness/pipeline";

/** Marks the rows of the other topic. */
export const FOREIGN_CURRENCY = "XXX";

/** Ids can repeat, so a history's record is known by its id and its event time. */
export const eventOf = ({ id, eventTimeMs }: Produced): string => `${id} ${eventTimeMs}`;

/** The table partition of each of an event's rows, on the node that the sink writes to. */
export async function rowsByEvent({ lab, qualifiedTable }: Pipeline): Promise<Map<string, string[]>> {
  const rows = await lab.clickhouse.rows<{ event: string; days: string[] }>(
    `SELECT concat(toString(id), ' ', toString(toUnixTimestamp64Milli(ts))) AS event, groupArray(_partition_id) AS days
     FROM ${qualifiedTable} WHERE currency != '${FOREIGN_CURRENCY}' GROUP BY event`,
  );
  return new Map(rows.map(({ event, days }) => [event, days]));
}
