import type { LedgerSubject } from "./insert-rows";
import type { Logs } from "./logs";
import { sql, type Sql } from "./sql";
import { DEDUPLICATED, loggedSince, partsOf, UNKNOWN_STATUS } from "./system-logs";

const NO_QUORUM = 285;

/**
 * The error of a NewPart row, as it would be logged with hindsight. Error 319 is logged alike for a part that was stored,
 * for a deduplicated retry that waited for the same quorum, and for a part that was given up afterwards. Only a part that
 * was committed has left its temporary folder, and only one that was kept is held, merged or cleared away later. A part
 * can be merged and then detached as well, and its rows stay.
 */
export function errorWithHindsight(logs: Logs, { storage, sinceMs }: LedgerSubject): Sql {
  const later = sql`
    ${loggedSince(sinceMs)} AND ${partsOf(storage)}
    AND error = 0 AND event_type IN ('MergeParts', 'MutatePart', 'RemovePart')`;
  const used = sql`
    SELECT arrayJoin(if(event_type = 'RemovePart', [part_name], merged_from)) FROM ${logs.rowsWithRepeats("part", later)}`;
  const held = sql`SELECT name FROM system.parts WHERE ${partsOf(storage)}`;
  const givenUp = sql`
    SELECT substring(name, length(reason) + 2) FROM system.detached_parts
    WHERE ${partsOf(storage)} AND reason IN ('noquorum', 'unexpected')`;
  const folder = logs.optional("path_on_disk");
  return sql`
    multiIf(error != ${UNKNOWN_STATUS} OR ${folder} = '', error,
      match(${folder}, '/tmp_[^/]*/?$'), ${DEDUPLICATED},
      part_name IN (SELECT * FROM ${logs.beside(held)}) OR part_name IN (${used}), 0,
      part_name IN (SELECT * FROM ${logs.beside(givenUp)}), ${NO_QUORUM}, error)`;
}
