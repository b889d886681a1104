import type { CellRules } from "@/lib/core/masking/cells";
import { numbering } from "@/lib/core/masking/mask";
import { MASKED } from "@/lib/model/evidence";
import type { Facts } from "@/lib/model/facts";
import { mapObserved } from "@/lib/model/observed";

const KEYWORD =
  /^(ALTER|CREATE|OR|TABLES?|DELETE|FROM|IN|TRUNCATE|DROP|DETACH|REPLACE|MOVE|TO|EXCHANGE|UPDATE|RENAME|DATABASE|OPTIMIZE|DEDUPLICATE|MATERIALIZE|TTL|PARTITION|PART|WHERE)$/i;

/** What a statement does, without what it does it to: its keywords, up to its condition or its first literal. */
export function maskStatement(statement: string): string {
  const head = /^[^'$]*?(?:\bWHERE\b|(?=['$]|$))/is.exec(statement.replace(/\/\*.*?(\*\/|$)|(--|#)[^\n]*/gs, " "));
  const words = (head?.[0] ?? "").split(/[\s()]+/).filter(Boolean);
  const kept = words.map((word) => (KEYWORD.test(word) ? word : MASKED));
  return [...kept, MASKED].filter((word, index, all) => word !== MASKED || all[index - 1] !== MASKED).join(" ");
}

/** A partition's id is its key's value or a hash of it, so where the key has a masked column it gets another name. */
export class PartitionAliases {
  readonly #number = numbering();

  readonly of = (id: string): string => `masked-${this.#number(id)}`;

  readonly inPartName = (name: string): string => name.replace(/^[^_]*/, this.of);

  readonly cells: CellRules = (column) => {
    if (column === "partition_id" || column === "table partition") return this.of;
    if (column === "part" || column === "part name") return this.inPartName;
    return /^(first|last)_(time|date)$/.test(column) ? () => MASKED : undefined;
  };

  /** The query still runs when pasted, over the whole table. */
  inQuery(text: string): string {
    return text.replace(/\b(_?partition_id|_part|part_key) IN \('[\w', -]*\)/g, `1 /* in partitions ${MASKED} */`);
  }

  /** The facts with each table partition under its alias. Look-ups need the real ids, so this comes after the last. */
  inFacts(facts: Facts): Facts {
    const renamed = <T extends { partitionId: string | null }>(items: T[]): T[] =>
      items.map((item) => (item.partitionId === null ? item : { ...item, partitionId: this.of(item.partitionId) }));
    return {
      ...facts,
      tablePartitions: mapObserved(facts.tablePartitions, (partitions) =>
        partitions.map((partition) => ({ ...partition, id: this.of(partition.id), times: null })),
      ),
      arrivals: mapObserved(facts.arrivals, renamed),
      removals: mapObserved(facts.removals, renamed),
      rows: mapObserved(facts.rows, (found) => ({
        ...found,
        byId: new Map([...found.byId].map(([id, rows]) => [id, renamed(rows)])),
      })),
      upstreamIds: mapObserved(facts.upstreamIds, (traced) => ({
        ...traced,
        listed: traced.listed.map((listed) => ({ ...listed, rows: renamed(listed.rows) })),
      })),
    };
  }
}
