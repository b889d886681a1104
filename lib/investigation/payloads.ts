import type { Mask } from "@/lib/core/masking/mask";
import { joinId } from "@/lib/kafka/identity/id-columns";
import { NOT_KEPT, type Evidence } from "@/lib/model/evidence";
import { byPartition } from "@/lib/model/grouping";
import type { MapSegment, RecordPreview } from "@/lib/model/offset-map";
import type { Diagnosis } from "@/lib/model/run";
import { spanAt } from "@/lib/model/span";
import { listed } from "@/lib/wording/count";

interface Kept {
  records: RecordPreview[];
  evidence: Evidence[];
}

const PAYLOAD_COLUMNS = new Set(["key", "value", "first row", "_source"]);

/** Records in normal flight are pending too, and in no trouble. */
function isInTrouble({ bucket, duplicates }: MapSegment, { outcome }: Pick<Diagnosis, "outcome">): boolean {
  if (bucket === "present" || bucket === "byDesign") return duplicates > 0;
  return outcome !== "all-accounted-for";
}

/**
 * A stored run outlives the topic and is read through links, so it keeps the keys and values only of records that are in
 * trouble. It keeps none if a masked path was found in no record: the field that was meant would be in all of them.
 */
export function withPayloadsOfTrouble(
  { records, evidence }: Kept,
  diagnosis: Pick<Diagnosis, "outcome" | "offsetMap">,
  { mask, idParts }: { mask: Mask | null; idParts: number },
): Kept {
  const troubled = byPartition(
    diagnosis.offsetMap.flatMap(({ partition, segments }) =>
      segments
        .filter((segment) => isInTrouble(segment, diagnosis))
        .map(({ firstOffset, lastOffset }) => ({
          partition,
          start: BigInt(firstOffset),
          end: BigInt(lastOffset) + 1n,
        })),
    ),
  );
  const isTroubled = (partition: unknown, offset: unknown): boolean =>
    spanAt(troubled.get(Number(partition)) ?? [], BigInt(String(offset))) !== null;
  const ids = new Set(records.filter(({ partition, offset }) => isTroubled(partition, offset)).map(({ id }) => id));
  const unmatched = mask?.unmatched ?? [];
  const withheld = unmatched.length > 0 && `[withheld: no record has the masked ${listed(unmatched)}]`;
  const shown = (text: string | null, keeps: boolean): string | null =>
    text === null ? null : keeps ? withheld || text : NOT_KEPT;

  const stripped = (call: Evidence): Evidence => {
    const { columns } = call;
    const cellOf = (row: Evidence["rows"][number], name: string): string | null => row[columns.indexOf(name)] ?? null;
    const keeps = (row: Evidence["rows"][number]): boolean => {
      if (call.source === "clickhouse") return ids.has(joinId(row.slice(0, idParts).map(String)));
      if (columns.includes("_id")) return ids.has(cellOf(row, "_id"));
      // A dead letter is a record in trouble, whichever window it is from.
      if (columns.includes("dlq offset")) return troubled.size > 0;
      return isTroubled(cellOf(row, "partition"), cellOf(row, "offset"));
    };
    // Rows that were read to be compared with records begin with their id.
    const isPayload = (column: string, index: number): boolean =>
      call.source === "clickhouse" ? index >= idParts && column.endsWith(" as text") : PAYLOAD_COLUMNS.has(column);
    const rows = call.rows.map((row) =>
      row.map((cell, index) => (isPayload(columns[index] ?? "", index) ? shown(cell, keeps(row)) : cell)),
    );
    return { ...call, rows };
  };
  const holdsPayloads = ({ source, columns }: Evidence): boolean =>
    source === "clickhouse" || (source === "kafka" ? /\boffset\b/.test(columns.join()) : columns.includes("_source"));
  return {
    records: records.map((record) => {
      const keeps = isTroubled(record.partition, record.offset);
      return { ...record, key: shown(record.key, keeps), value: shown(record.value, keeps) };
    }),
    evidence: evidence.map((call) => (holdsPayloads(call) ? stripped(call) : call)),
  };
}
