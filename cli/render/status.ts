import { HEALTH_STATUSES, type EstateStatus, type PipelineHealth } from "@/lib/model/health";
import { describeEstate, describeLag, describeSince, formatAge } from "@/lib/wording/health";
import { joinBlocks, labelled, MARKS, paragraph, type Lines, type Style } from "./layout";

export function renderStatus(status: EstateStatus, style: Style): string {
  const linesOf = (pipeline: PipelineHealth): Lines => {
    const { id, health, summary, symptoms, writer, lag, lastRowAt, runId, isFirstSeen } = pipeline;
    const { symbol, tone } = MARKS[HEALTH_STATUSES[health]];
    const facts = [
      writer,
      lag !== null && `lag ${describeLag(pipeline)}`,
      lastRowAt && `last row ${formatAge(lastRowAt, status.at)} ago`,
    ]
      .filter(Boolean)
      .join("; ");
    if (health === "ok") return labelled(symbol, tone, `${id}: ${summary} ${facts && `(${facts})`}`);
    return [
      labelled(
        symbol,
        tone,
        `${id}: ${health}${isFirstSeen ? "" : ` for ${describeSince(pipeline, status.at)}`}. ${facts && `(${facts})`}`,
      ),
      symptoms.map((one) => [paragraph(one.summary, 4, "bold"), paragraph(one.detail ?? "", 6)]),
      runId && paragraph(`See run ${runId}.`, 4, "dim"),
    ];
  };
  return joinBlocks(style, [
    paragraph(describeEstate(status), 0, "bold"),
    status.warnings.map((warning) => paragraph(`Warning: ${warning}`, 0, "yellow")),
    status.pipelines.map(linesOf),
  ]);
}
