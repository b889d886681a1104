import type { Unreachable } from "@/lib/model/init";
import type { DraftedConfig } from "@/lib/setup/verbs/draft-config";
import { listed, plural } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { DEFAULT_CONFIG_FILE } from "../files";
import { inFlags, NAMES } from "../init/flags";
import { capped, joinBlocks, neutralise, paragraph, type Lines, type Style } from "./layout";

const MOST_SHOWN = 20;

export function renderUnreachable(unreachable: Unreachable[], style: Style): string {
  return joinBlocks(style, [
    ...unreachable.map(({ system, cause, fix }) => [
      paragraph(`✗ ${NAMES[system]}`, 0, "red"),
      paragraph(cause, 2),
      paragraph(`Fix: ${inFlags(system, fix)}`, 2),
    ]),
    ["Nothing was written."],
  ]);
}

function pipelineLines(pipeline: DraftedConfig["pipelines"][number]): Lines {
  const { id, topic, table } = pipeline;
  const proposed = (["identity", "eventTime"] as const).map((name) => {
    const { holds, mapping } = pipeline[name];
    return holds && mapping ? `${name} ${mapping.column}` : `no ${name}`;
  });
  return paragraph(`${id}: ${topic} → ${table.database}.${table.table}, ${proposed.join(", ")}`, 2);
}

/** `file` is null where the config was printed. `unset` are the variables whose secrets were typed. */
export function renderDraft(
  { pipelines, notes }: DraftedConfig,
  { file, unset }: { file: string | null; unset: string[] },
  style: Style,
): string {
  const rest = (count: string): Lines => paragraph(`and ${count} more, in the config`, 2, "dim");
  const count = pipelines.length === 0 ? "the connections and no pipeline" : plural(pipelines.length, "pipeline");
  const isDefault = file === null || (file === DEFAULT_CONFIG_FILE && !process.env.ROWTRACE_CONFIG);
  const doctor = neutralise(shellCommand("rowtrace", "doctor", ...(isDefault ? [] : ["--config", file])));
  const first = [
    ...(file === null ? [`save it as ${DEFAULT_CONFIG_FILE}`] : []),
    ...(pipelines.length === 0 ? ["add a pipeline to it"] : []),
    ...(unset.length > 0 ? [`set ${listed(unset)}, since what you typed was not saved`] : []),
  ];
  const lacksIdentity = pipelines.some(({ identity }) => !identity.holds);
  return joinBlocks(style, [
    [
      paragraph(`${file === null ? "Printed a config" : `Wrote ${file}`} with ${count}.`, 0, "bold"),
      capped(pipelines, MOST_SHOWN, pipelineLines, rest),
      lacksIdentity && paragraph("Where no identity is proposed, a comment says why.", 2, "dim"),
    ],
    capped(notes, MOST_SHOWN, (note) => paragraph(`! ${note}`, 0, "yellow"), rest),
    [first.length > 0 && paragraph(`First ${first.join("; then ")}.`), `Next: ${doctor}`],
  ]);
}
