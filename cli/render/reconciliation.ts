import { CAUSES, type HopFigures, type Reconciliation } from "@/lib/model/reconciliation";
import type { Run } from "@/lib/model/run";
import { formatChange, formatDecimal } from "@/lib/wording/amount";
import { ANSWER_LABELS, describeAsked, describeCause } from "@/lib/wording/reconciliation";
import { formatWindow } from "@/lib/wording/time";
import { joinBlocks, paragraph, type Lines, type Style } from "./layout";

const TONES = { agrees: "green", differs: "red", unknown: "magenta", fault: "red", meant: "plain" } as const;

function ledgerLines({ hops, causes }: Reconciliation): Lines {
  const figures = ({ count, sum }: Pick<HopFigures, "count" | "sum">, format: (text: string) => string): string =>
    [count !== null && `count ${format(String(count))}`, sum !== null && `sum ${format(sum)}`]
      .filter(Boolean)
      .join(", ") || "no figure";
  return hops.map((hop, index) => [
    causes
      .filter(({ at }) => index > 0 && at === hop.name)
      .map((cause) => [
        paragraph(`${describeCause(cause)} (${figures(cause, formatChange)})`, 4, TONES[CAUSES[cause.kind][0]]),
        paragraph(cause.detail, 6, "dim"),
      ]),
    paragraph(`${hop.name}: ${figures(hop, formatDecimal)}`, 0, "bold"),
    paragraph(hop.note, 2, "dim"),
  ]);
}

export function renderReconciliation(
  { id, pipeline, window, timezone, reconciliation, plan }: Run,
  style: Style,
): string {
  if (!reconciliation) return "";
  const { answer, headline } = reconciliation;
  return joinBlocks(style, [
    paragraph(
      `${pipeline}, ${formatWindow(window, timezone)} ${timezone}. ${describeAsked(reconciliation)}.`,
      0,
      "dim",
    ),
    [style.paint(TONES[answer], ANSWER_LABELS[answer].toUpperCase()), paragraph(headline, 0, "bold")],
    ledgerLines(reconciliation),
    plan && paragraph(`What to do: rowtrace plan ${id}`, 0, "bold"),
    paragraph(`Run ${id} is stored. For its records and queries, open it in the dashboard (rowtrace serve).`, 0, "dim"),
  ]);
}
