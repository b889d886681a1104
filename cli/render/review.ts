import type { RiskCheck, RiskReview } from "@/lib/model/risk";
import { describeCheck, RISK_LABELS, summariseReview } from "@/lib/wording/risk";
import { joinBlocks, paragraph, type Style, type Tone } from "./layout";

const MARKS: Record<RiskCheck["status"], { symbol: string; tone: Tone }> = {
  high: { symbol: "✗", tone: "red" },
  medium: { symbol: "!", tone: "yellow" },
  unknown: { symbol: "?", tone: "magenta" },
  clear: { symbol: "✓", tone: "dim" },
};

export function renderReview({ pipeline, checks }: RiskReview, style: Style): string {
  const clear = checks.filter(({ status }) => status === "clear");
  return joinBlocks([
    [
      ...paragraph(style, `Risk review of ${pipeline}`, 0, "dim"),
      ...paragraph(style, summariseReview(checks), 0, "bold"),
    ],
    ...checks.filter(({ status }) => status !== "clear").map((check) => checkLines(style, check)),
    clear.flatMap(({ title }) => paragraph(style, `${MARKS.clear.symbol} ${title}`, 0, MARKS.clear.tone)),
    paragraph(style, "A review is not stored. For its queries and their rows, add --json.", 0, "dim"),
  ]);
}

function checkLines(style: Style, { rule, title, status, detail, fix, evidence }: RiskCheck): string[] {
  const { symbol, tone } = MARKS[status];
  const cited = evidence.length > 0 ? `; evidence ${evidence.join(", ")}` : "";
  return [
    ...paragraph(style, `${symbol} ${RISK_LABELS[status]}`, 0, tone),
    ...paragraph(style, detail, 2),
    ...paragraph(style, fix ? `${status === "unknown" ? "To check it" : "Fix"}: ${fix}` : "", 2),
    ...paragraph(style, `${describeCheck(title)} (${rule}${cited})`, 2, "dim"),
  ];
}
