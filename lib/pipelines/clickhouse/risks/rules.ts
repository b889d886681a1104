import { evidenceOf } from "@/lib/model/observed";
import type { RiskCheck } from "@/lib/model/risk";
import { CONNECTOR_RISKS } from "./connector-rules";
import { unknown, type Risk, type Setup } from "./risk";
import { STORAGE_RISKS } from "./storage-rules";

export const RISKS: Risk[] = [...CONNECTOR_RISKS, ...STORAGE_RISKS];

const GRAVITY: RiskCheck["status"][] = ["high", "medium", "unknown", "clear"];

/** Pure. The gravest first. */
export function judgeRisks(setup: Setup): RiskCheck[] {
  return RISKS.map(({ id, title, needs, judge }): RiskCheck => {
    const readings = needs(setup);
    const missing = readings.find((reading) => !reading.ok);
    const judgement = (missing ? unknown(missing) : judge(setup)) ?? { status: "clear", detail: "", fix: null };
    return { rule: id, title, ...judgement, evidence: evidenceOf(...readings) };
  }).sort((a, b) => GRAVITY.indexOf(a.status) - GRAVITY.indexOf(b.status));
}
