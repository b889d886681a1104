import fs from "node:fs";

/** What a registry answers at each path. */
export type RegistryAnswers = Record<string, { schema: string; schemaType?: string; references?: unknown[] }>;

export type EventName = "snapshot" | "create" | "update" | "delete" | "truncate";

const read = (name: string): unknown => JSON.parse(fs.readFileSync(new URL(name, import.meta.url), "utf8"));

const registry = read("registry-records.json") as { answers: RegistryAnswers; records: Record<string, string[]> };

export const ANSWERS: RegistryAnswers = registry.answers;

/** The id of the first order. Those after it count up, past what a double can tell apart. */
export const FIRST_ID: bigint = 2n ** 53n + 1n;

/** Keys or values as Confluent's serializers wrote them. */
export function encoded(name: string): Buffer[] {
  const records = registry.records[name];
  if (!records) throw new Error(`There is no fixture "${name}".`);
  return records.map((hex) => Buffer.from(hex, "hex"));
}

export function encodedOne(name: string, index = 0): Buffer {
  const record = encoded(name)[index];
  if (!record) throw new Error(`The fixture "${name}" has no record ${index}.`);
  return record;
}

/** Debezium's events in Connect's envelope, and the rows that the real transform made of them. */
export const DEBEZIUM = read("debezium-events.json") as {
  events: Record<EventName, string>;
  unwrapped: { options: Record<string, string>; rows: Record<EventName, string | null> }[];
};
