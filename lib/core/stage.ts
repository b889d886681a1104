import { distinct } from "@/lib/model/grouping";
import { evidenceOf, type Gap, type Observed } from "@/lib/model/observed";
import type { Finding, Stage, StageId } from "@/lib/model/stage";
import type { Case } from "./case";

/** A finding before its rule's id is put on it. Unless it says otherwise, it is a proven claim about the window. */
export interface Draft extends Pick<Finding, "effect" | "summary" | "detail" | "nextStep"> {
  /** A few words for the stage's card. */
  label: string;
  certainty?: Finding["certainty"];
  when?: Finding["when"];
  evidence: string[];
}

export interface Rule {
  id: string;
  /** Null or an empty list where the rule is clear, or does not apply. */
  check: (investigated: Case) => Draft | Draft[] | null;
}

export interface StageDefinition {
  id: StageId;
  rules: Rule[];
  /** The readings that the stage rests on. */
  readings: (investigated: Case) => Observed<unknown>[];
  /** The card of a stage with nothing to report. A finding replaces the headline. */
  describe: (investigated: Case) => { headline: string; note: string };
  skipped?: (investigated: Case) => boolean;
}

const GRAVITY: Finding["effect"][] = ["failing", "unknown", "warning", "info"];

/** The finding for a reading that is missing. */
export function couldNotRead(what: string, missing: Gap, when: Finding["when"] = "window"): Draft {
  const { reason: detail, remedy: nextStep, evidence } = missing;
  return {
    effect: "unknown",
    when,
    label: "Could not be read",
    summary: `${what} could not be read`,
    detail,
    nextStep,
    evidence,
  };
}

// A rule that crashes has not cleared anything.
function draftsOf(rule: Rule, investigated: Case): Draft[] {
  try {
    return [rule.check(investigated) ?? []].flat();
  } catch (error) {
    const detail = error instanceof Error ? error.message : String(error);
    const nextStep = "This is a fault in Rowtrace. Report it, with this message.";
    return [
      {
        effect: "unknown",
        label: "A check crashed",
        summary: `The check ${rule.id} crashed`,
        detail,
        nextStep,
        evidence: [],
      },
    ];
  }
}

export function assess(definition: StageDefinition, investigated: Case): Stage {
  const drafts = definition.rules
    .flatMap((rule) => draftsOf(rule, investigated).map((draft) => ({ rule: rule.id, ...draft })))
    .sort((a, b) => GRAVITY.indexOf(a.effect) - GRAVITY.indexOf(b.effect));
  const findings = drafts.map(({ rule, effect, certainty, when = "window", summary, detail, nextStep, evidence }) => ({
    rule,
    effect,
    certainty: effect === "unknown" ? null : certainty === undefined ? "proven" : certainty,
    when,
    summary,
    detail,
    nextStep,
    evidence: distinct(evidence),
  }));
  const [gravest] = drafts;
  const trouble = gravest && gravest.effect !== "info" ? { status: gravest.effect, headline: gravest.label } : {};
  return {
    id: definition.id,
    status: definition.skipped?.(investigated) ? "skipped" : "ok",
    ...definition.describe(investigated),
    ...trouble,
    findings,
    evidence: distinct([
      ...findings.flatMap((finding) => finding.evidence),
      ...evidenceOf(...definition.readings(investigated)),
    ]),
  };
}
