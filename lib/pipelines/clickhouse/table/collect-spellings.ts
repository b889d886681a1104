import { joinId, spellId, splitId, UUID, type IdColumn } from "@/lib/kafka/identity/id-columns";
import { allRecords, type RowsFound } from "@/lib/model/facts/records";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { TableCollection } from "../collection";
import { findRows, lookupSubject } from "./collect-rows";

type Respelling = (text: string) => string;

const asUuid =
  (dash: string, cased: Respelling): Respelling =>
  (text) => {
    const groups = UUID.exec(text.toLowerCase())?.slice(1);
    return groups ? cased(groups.join(dash)) : text;
  };
const CASES: Respelling[] = [(text) => text.toLowerCase(), (text) => text.toUpperCase()];

/** A UUID is the same id however it is written. */
const SAME_ID = ["-", ""].flatMap((dash) => CASES.map((cased) => asUuid(dash, cased)));
/** These may be the writer's doing, or make another record's id. */
const PERHAPS_SAME: Respelling[] = [...CASES, (text) => text.trim(), (text) => text.replace(/^0+(?=\d+$)/, "")];

function respelled(id: string, columns: IdColumn[], ways: Respelling[]): string[] {
  const parts = splitId(id, columns.length);
  const spell = (way: Respelling): string | null =>
    spellId(
      parts.map((part, index) => (columns[index]?.kind === "text" ? way(part) : part)),
      columns,
    );
  return distinct(ways.flatMap((way) => spell(way) ?? [])).filter((other) => other !== joinId(parts));
}

/** A text column holds an id as the writer spelled it, so the ids that were not found are tried in the usual other ways. */
export async function findRespelled(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { rows, records } = collection.facts;
  const columns = valueOf(lookupSubject(collection))?.idColumns ?? [];
  if (!rows.ok || !columns.some(({ kind }) => kind === "text")) return rows;
  const absent = allRecords(records).filter(({ id }) => id !== null && rows.value.byId.get(id)?.length === 0);
  // A spelling that is some record's own id has that record's rows.
  const othersOf = (id: string | null, ways: Respelling[]): string[] =>
    respelled(id ?? "", columns, ways).filter((other) => !rows.value.byId.has(other));
  const wanted = absent.flatMap(({ id, timestampMs, eventMs }) =>
    othersOf(id, [...SAME_ID, ...PERHAPS_SAME]).map((other) => ({ id: other, timestampMs, eventMs })),
  );
  if (wanted.length === 0) return rows;

  const found = await findRows(collection, "Id look-up, other spellings", wanted);
  const evidence = evidenceOf(rows, found);
  if (!found.ok) return observed({ ...rows.value, doubt: { reason: found.reason, remedy: found.remedy } }, evidence);
  const byId = new Map(rows.value.byId);
  let doubt = rows.value.doubt ?? found.value.doubt;
  for (const { id } of absent) {
    const rowsUnder = (ways: Respelling[]) => othersOf(id, ways).flatMap((other) => found.value.byId.get(other) ?? []);
    const own = rowsUnder(SAME_ID);
    const isShared = respelled(id ?? "", columns, SAME_ID).some((other) => rows.value.byId.get(other)?.length);
    if (own.length > 0) byId.set(id ?? "", own);
    else if (isShared || rowsUnder(PERHAPS_SAME).length > 0) {
      doubt ??= {
        reason: "The table has ids that differ from missing ones only in case, dashes, spaces or leading zeros.",
        remedy: "If the writer changes the ids, set `identity` to a field that it stores as it is.",
      };
    }
  }
  return observed({ ...rows.value, byId, doubt }, evidence);
}
