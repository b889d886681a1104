import type { RiskReview } from "@/lib/model/risk";
import { describeItem, openItems, RISK_LABELS, summariseReview, type ReviewItem } from "@/lib/wording/risk";
import { joinBlocks, MARKS, paragraph, type Lines, type Style } from "./layout";

const RISK_MARKS = { high: MARKS.failing, medium: MARKS.warning, unknown: MARKS.unknown, clear: MARKS.ok };

export function renderReview({ pipeline, checks }: RiskReview, style: Style): string {
  const clear = checks.filter(({ status }) => status === "clear");
  return joinBlocks(style, [
    [paragraph(`Risk review of ${pipeline}`, 0, "dim"), paragraph(summariseReview(checks), 0, "bold")],
    ...openItems(checks).map(itemLines),
    clear.map(({ title }) => paragraph(`${MARKS.ok.symbol} ${title}`, 0, "dim")),
    paragraph("A review is not stored. For its queries and their rows, add --json.", 0, "dim"),
  ]);
}

function itemLines(item: ReviewItem): Lines {
  const { status, detail, fix, evidence, checks } = item;
  const { symbol, tone } = RISK_MARKS[status];
  const cited = evidence.length > 0 ? `; evidence ${evidence.join(", ")}` : "";
  return [
    paragraph(`${symbol} ${RISK_LABELS[status]}`, 0, tone),
    paragraph(detail, 2),
    paragraph(fix ? `${status === "unknown" ? "To check it" : "Fix"}: ${fix}` : "", 2),
    paragraph(`${describeItem(item)} (${checks.map(({ rule }) => rule).join(", ")}${cited})`, 2, "dim"),
  ];
}
