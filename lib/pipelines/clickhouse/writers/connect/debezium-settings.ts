import type { DebeziumHandling } from "@/lib/model/facts/connector";

export const UNWRAP = "io.debezium.transforms.ExtractNewRecordState";

/** The sink's `debeziumCDCEnabled`. */
export const UNWRAPPED_BY_SINK: DebeziumHandling = { by: "sink", deletesMakeRows: true, added: [] };

/** Where a field of `add.fields` is, if it does not say. */
function pathOf(field: string): string[] {
  if (field.includes(".")) return field.split(".");
  if (/^(op|ts_[mun]s)$/.test(field)) return [field];
  return [/^(id|total_order|data_collection_order)$/.test(field) ? "transaction" : "source", field];
}

/** What an ExtractNewRecordState does, from its options. Null where it sends rows to other tables by their content. */
export function unwrapOf(option: (key: string) => string | undefined): DebeziumHandling | null {
  if (option("route.by.field")?.trim()) return null;
  // The second is the name in older versions of Debezium. In every mode but these, a delete is dropped or left with no value.
  const mode = option("delete.tombstone.handling.mode") ?? option("delete.handling.mode") ?? "";
  const prefix = option("add.fields.prefix") ?? "__";
  const added = (option("add.fields") ?? "").split(",").flatMap((entry) => {
    const [field = "", renamed] = entry.split(":").map((part) => part.trim());
    return field === "" ? [] : [{ name: prefix + (renamed ?? field.replace(".", "_")), path: pathOf(field) }];
  });
  return { by: "transform", deletesMakeRows: mode.trim().toLowerCase().startsWith("rewrite"), added };
}
