import type { DraftedPipeline, InitResult, Unreachable } from "@/lib/model/init";
import { listed, plural } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { DEFAULT_CONFIG_FILE } from "../files";
import { inFlags, NAMES } from "../init/flags";
import { capped, joinBlocks, neutralise, paragraph, type Style } from "./layout";

const MOST_SHOWN = 20;

export function renderUnreachable(unreachable: Unreachable[], style: Style): string {
  return joinBlocks([
    ...unreachable.map(({ system, cause, fix }) => [
      ...paragraph(style, `✗ ${NAMES[system]}`, 0, "red"),
      ...paragraph(style, cause, 2),
      ...paragraph(style, `Fix: ${inFlags(system, fix)}`, 2),
    ]),
    ["Nothing was written."],
  ]);
}

function pipelineLines(style: Style, { id, topic, table, identity, eventTime }: DraftedPipeline): string[] {
  const proposed = (name: string, column: string | null): string =>
    column === null ? `no ${name}` : `${name} ${column}`;
  return paragraph(
    style,
    `${id}: ${topic} → ${table}, ${proposed("identity", identity)}, ${proposed("eventTime", eventTime)}`,
    2,
  );
}

/** `file` is null where the config was printed. `unset` are the variables whose secrets were typed. */
export function renderDraft(
  { pipelines, notes }: Extract<InitResult, { ok: true }>,
  { file, unset }: { file: string | null; unset: string[] },
  style: Style,
): string {
  const rest = (count: string): string[] => paragraph(style, `and ${count} more, in the config`, 2, "dim");
  const count = pipelines.length === 0 ? "the connections and no pipeline" : plural(pipelines.length, "pipeline");
  const isDefault = file === null || (file === DEFAULT_CONFIG_FILE && !process.env.ROWTRACE_CONFIG);
  const doctor = neutralise(shellCommand("rowtrace", "doctor", ...(isDefault ? [] : ["--config", file])));
  const first = [
    ...(file === null ? [`save it as ${DEFAULT_CONFIG_FILE}`] : []),
    ...(pipelines.length === 0 ? ["add a pipeline to it"] : []),
    ...(unset.length > 0 ? [`set ${listed(unset)}, since what you typed was not saved`] : []),
  ];
  const lacksIdentity = pipelines.some(({ identity }) => identity === null);
  return joinBlocks([
    [
      ...paragraph(style, `${file === null ? "Printed a config" : `Wrote ${file}`} with ${count}.`, 0, "bold"),
      ...capped(pipelines, MOST_SHOWN, (pipeline) => pipelineLines(style, pipeline), rest),
      ...paragraph(style, lacksIdentity ? "Where no identity is proposed, a comment says why." : "", 2, "dim"),
    ],
    capped(notes, MOST_SHOWN, (note) => paragraph(style, `! ${note}`, 0, "yellow"), rest),
    [...paragraph(style, first.length > 0 ? `First ${first.join("; then ")}.` : ""), `Next: ${doctor}`],
  ]);
}
