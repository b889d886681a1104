import type { FieldMapping } from "@/lib/model/pipeline";
import type { IdList } from "@/lib/model/request";
import { InputError } from "../errors";
import { decodeText, SAVE_AS_TEXT } from "../text";
import { wantedColumns } from "./columns";
import { looksLikeJson, readJson } from "./json";
import { checkPieces, MAX_ID_BYTES, MAX_IDS, tooManyRows } from "./limits";
import { readTable } from "./table";
import { checkUsable } from "./values";

/** Distinct ids in the order given, each with one value for each part of the identity. Case is kept. */
export function parseIds(source: string | Uint8Array, identity: FieldMapping[], idColumn?: string): IdList {
  if (source.length > MAX_ID_BYTES) {
    throw new InputError(`The ids take more than ${MAX_ID_BYTES / 1024 / 1024} MiB. Export only the id column.`);
  }
  const decoded = decodeText(typeof source === "string" ? Buffer.from(source) : source, checkPieces);
  if (decoded === null) {
    throw new InputError(`This is not a text file. Export a workbook as CSV, and unpack an archive. ${SAVE_AS_TEXT}`);
  }

  // Ids copied from a chat come in a code fence, and exports may open with comments. The lines keep their numbers.
  const text = decoded.replace(/^```\w*$|^\/\/ .*$/gm, "");
  const wanted = wantedColumns(identity, idColumn);
  const rows = looksLikeJson(text) ? readJson(text, wanted) : readTable(text, wanted);
  for (const row of rows) checkUsable(row);

  const distinct = new Map(rows.map(({ parts }) => [JSON.stringify(parts), parts]));
  if (distinct.size === 0) throw new InputError("There are no ids in this. If none were produced, give a count of 0.");
  if (distinct.size > MAX_IDS) throw tooManyRows();
  return { ids: [...distinct.values()], ...(rows[0]?.mayBeHeading && { firstMayBeHeading: true }) };
}
