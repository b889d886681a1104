import { PlainError } from "@/lib/core/evidence/source-error";
import { splitId } from "@/lib/kafka/identity/id-columns";
import type { SinkRows } from "@/lib/model/facts/records";
import type { Observed } from "@/lib/model/observed";
import { blockOfRow, comparable, inPartitions, millisecondsOf, UNCACHED, type LookupSubject } from "./lookup";
import { shardOf } from "./replicas";
import { NODE_NAME } from "./session";
import { identifier, nested, NOTHING, sql, tableIdentifier, unionOf, type Sql } from "./sql";

const FIRST_BYTES = 2 ** 16;
const IDS_SHOWN = 5;

const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

/** What a record's row must say. The partition id is a day, as in 20261224, or empty for any. */
export type ExpectedRow = Pick<SinkRows, "partitionId" | "eventMs">;

/** Ids, each with the row that it should have, as ClickHouse's RowBinary. They are numbered from 0. */
export class IdList {
  size = 0;
  #first: (ExpectedRow & { id: string })[] = [];
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #view = viewOf(this.#bytes);
  #length = 0;
  // Nearly every id has the partition of the one before, and reading its number is a third of the work.
  #partition = { id: "", number: 0 };

  constructor(private readonly parts: number) {}

  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  /** The first few, as a table expression with the same columns. */
  get sample(): Sql {
    const rows = this.#first.map(({ id, eventMs, partitionId }, number) => {
      const parts = this.parts === 1 ? [id] : splitId(id, this.parts);
      const ids = parts.map((part, index) => sql`${part} AS ${identifier(`id${index}`)}`);
      return sql`SELECT ${number} AS number, ${ids}, toInt64(${Math.trunc(eventMs ?? 0)}) AS ms, toUInt32(${Number(partitionId)}) AS \`partition\``;
    });
    return nested(unionOf(rows));
  }

  add(id: string, { eventMs, partitionId }: ExpectedRow): void {
    if (this.size < IDS_SHOWN) this.#first.push({ id, eventMs, partitionId });
    const most = this.#length + 3 * id.length + 3 * this.parts + 16;
    if (most > this.#bytes.length) {
      this.#bytes = Buffer.concat([this.bytes], 2 * most);
      this.#view = viewOf(this.#bytes);
    }
    this.#view.setUint32(this.#length, this.size++, true);
    this.#length += 4;
    if (this.parts === 1) this.#text(id);
    else for (const part of splitId(id, this.parts)) this.#text(part);
    this.#view.setFloat64(this.#length, eventMs ?? 0, true);
    if (partitionId !== this.#partition.id) this.#partition = { id: partitionId, number: Number(partitionId) };
    this.#view.setUint32(this.#length + 8, this.#partition.number, true);
    this.#length += 12;
  }

  clear(): void {
    this.size = this.#length = 0;
    this.#first = [];
  }

  #text(text: string): void {
    const bytes = this.#bytes;
    const start = this.#length;
    // Copying a short ASCII text by hand is quicker than a call into the runtime.
    let copied = 0;
    for (let code; copied < text.length && (code = text.charCodeAt(copied)) < 0x80;) bytes[start + 1 + copied++] = code;
    if (copied === text.length && copied < 0x80) {
      bytes[start] = copied;
      this.#length += 1 + copied;
      return;
    }
    let left = Buffer.byteLength(text);
    for (; left >= 0x80; left >>>= 7) bytes[this.#length++] = (left & 0x7f) | 0x80;
    bytes[this.#length++] = left;
    this.#length += bytes.write(text, this.#length);
  }
}

/** Each replica of a shard may hold the row, once. In parts that share no block they hold two rows. */
function isOneRow({ replicaPaths, removalMayLag }: LookupSubject): Sql {
  if (replicaPaths === null) return sql`count() = 1`;
  const shard = shardOf(replicaPaths, sql`\`on node\``);
  const paths = [...replicaPaths.values()];
  const replicas = paths.map((path) => paths.filter((other) => other === path).length);
  const onAll = sql` AND count() = transform(any(\`on node\`), [${[...replicaPaths.keys()]}], [${replicas}], 1)`;
  return sql`
    count() = uniqExact(\`on node\`) AND uniqExact(${shard}, \`row ms\`, \`table partition\`) = 1
    AND max(\`first block\`) <= min(\`last block\`)${removalMayLag && paths.length > 1 ? onAll : NOTHING}`;
}

/**
 * The numbers of the ids that do not have exactly the one row expected. ClickHouse does the comparing, so a hundred
 * thousand ids cost one scan, and those that are in order cost nothing to send back.
 */
export function findExceptions(
  subject: LookupSubject,
  list: IdList,
  query: { title: string; partitionIds: string[] | null; byPartition: boolean },
): Promise<Observed<number[]>> {
  const { session, idColumns, timeColumn } = subject;
  const sent = idColumns.map(({ comparedAs }, index) => sql`CAST(${identifier(`id${index}`)}, ${comparedAs})`);
  const held = idColumns.map((_, index) => identifier(`row id ${index}`));
  const time = timeColumn === null ? sql`toInt64(0)` : sql`ifNull(${millisecondsOf(timeColumn)}, -1)`;
  const day = query.byPartition ? sql`toUInt32OrZero(_partition_id)` : sql`toUInt32(0)`;
  const blocks = sql`, ${blockOfRow(subject, "first")} AS \`first block\`, ${blockOfRow(subject, "last")} AS \`last block\``;
  // With WHERE, ClickHouse weighs the ids against its column statistics first, and that is a third of the query.
  const each = (ids: Sql): Sql => sql`
    SELECT ${idColumns.map((column, index) => sql`${comparable(column)} AS ${held[index] ?? ""}`)},
      ${time} AS \`row ms\`, ${day} AS \`table partition\`, ${NODE_NAME} AS \`on node\`${subject.replicaPaths ? blocks : NOTHING}
    FROM ${tableIdentifier(subject.storage)}
    PREWHERE (${idColumns.map(comparable)}) IN (SELECT ${sent} FROM ${ids}) AND ${UNCACHED}
    WHERE ${inPartitions(query.partitionIds)}`;
  const over = (ids: Sql): Sql => sql`
    SELECT count() AS ids, arrayStringConcat(arraySort(groupArrayIf(number, (${sent}, toInt64(ms), partition) NOT IN (
      SELECT ${held}, any(\`row ms\`), any(\`table partition\`)
      FROM ${subject.everyNode ? session.onEveryNode(each(ids)) : sql`(${each(ids)})`}
      GROUP BY ${held} HAVING ${isOneRow(subject)}
    ))), ' ') AS \`without their one row\`
    FROM ${ids}`;
  const byHand = sql`
    -- The run sent ${list.size} ids as external data, each with its number, event time and table partition, and keeps
    -- only the first ${Math.min(list.size, IDS_SHOWN)}. They stand in for the list here, in both places, so this answers for them alone.
    -- The recorded answer is for the whole list. To check other records, put their ids in.
    ${over(list.sample)}`;
  const ids = idColumns.map((_, index) => `id${index} String`).join(", ");
  const attachment = {
    name: "_ids",
    columns: `number UInt32, ${ids}, ms Float64, partition UInt32`,
    format: "RowBinary",
    bytes: list.bytes,
  } as const;
  return session.select({ title: query.title, sql: over(sql`_ids`), byHand, attachment }, ([row]) => {
    const exceptions = row?.text("without their one row") ?? "";
    const numbers = exceptions === "" ? [] : exceptions.split(" ").map(Number);
    // Silence means that all is well, so it must be the silence of someone who heard every id.
    if (row?.number("ids") !== list.size || !numbers.every((number) => number >= 0 && number < list.size)) {
      throw new PlainError("ClickHouse did not get every id that was sent.", "Check any proxy in front of it.");
    }
    return numbers;
  });
}
