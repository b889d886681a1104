import type { ExportedFile } from "@/lib/exports/verbs/export-file";
import { spellOutControls } from "./render/text";

/** Exact in a pipe or a file. A terminal would obey the control characters in an id, so there they are spelled out. */
export function printFile({ text }: ExportedFile): void {
  process.stdout.write(process.stdout.isTTY ? spellOutControls(text) : text);
}
