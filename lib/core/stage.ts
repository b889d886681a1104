import { distinct } from "@/lib/model/grouping";
import { evidenceOf, type Gap, type Observed } from "@/lib/model/observed";
import { EFFECTS_BY_GRAVITY, stageSchema, type Finding, type Stage } from "@/lib/model/stage";
import type { Case } from "./case";

/** A finding before its rule's id is put on it. Unless it says otherwise, it is a proven claim about the window. */
export interface Draft extends Pick<Finding, "effect" | "summary" | "detail" | "nextStep"> {
  /** A few words for the stage's card. */
  label: string;
  certainty?: Finding["certainty"];
  when?: Finding["when"];
  evidence: string[];
}

/**
 * What a finding accounts for, where that is not missing records. `unsent`: records may not be reaching the topic.
 * `consequence`: a stage could not be cleared, which another finding usually explains. `setup`: it holds in every run,
 * and so explains none: it leaves its stage clear, and comes after every other finding.
 */
type Explains = "delay" | "wrong-rows" | "unsent" | "unread" | "undecided" | "consequence" | "setup";

/** All that is said of a rule, but for its check. */
export interface About {
  id: string;
  /** Its entry in the reference: what a finding proves, and what it cannot. */
  meaning: string;
  explains?: Explains;
  /** The findings that merely follow from this one, by id or by what they explain. The verdict blames this one. */
  behind?: string[];
  /** Whether the verdict's headline already says what its summary does. */
  isHeadline?: true;
  /** Whether its `nextStep` has to come before a replay, which would otherwise be lost the same way. */
  mendFirst?: true;
  /** A finding's own text quotes errors, ids and values, so managers read this in its place when it fails a stage. */
  cause?: string;
  /** They read the `cause` for a warning too, since it explains a delay or a duplicate. */
  causeAsWarning?: true;
  /** For managers, when it warns that the trouble can happen again. */
  risk?: string;
  /** For managers, when it warns of a limit on what the counts are worth. */
  caveat?: string;
}

/** A stage while the run still has the rule behind each finding. */
export interface Assessed extends Stage {
  findings: (Finding & { about: About })[];
}

export interface Rule<Investigated = Case> extends About {
  /** Null or an empty list where the rule is clear, or does not apply. */
  check(investigated: Investigated): Draft | Draft[] | null;
}

export interface StageDefinition<Investigated = Case> extends Pick<Stage, "id" | "name" | "after"> {
  rules: Rule<Investigated>[];
  /** The readings that the stage rests on. */
  readings(investigated: Investigated): Observed<unknown>[];
  /** The card of a stage with nothing to report. A finding replaces the headline. */
  describe(investigated: Investigated): { headline: string; note: string };
  skipped?(investigated: Investigated): boolean;
}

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

type Ranked = Pick<Assessed["findings"][number], "about" | "effect">;

// A check that could not be made is no advice, whatever its rule.
const isStanding = ({ about, effect }: Ranked): boolean => about.explains === "setup" && effect !== "unknown";
const rankOf = (finding: Ranked): number =>
  isStanding(finding) ? EFFECTS_BY_GRAVITY.length : EFFECTS_BY_GRAVITY.indexOf(finding.effect);

export function assess(definition: StageDefinition, investigated: Case): Assessed {
  const drafts = definition.rules
    .flatMap((rule) => draftsOf(rule, investigated).map((draft) => ({ about: rule, ...draft })))
    .map((draft) => (isStanding(draft) ? { ...draft, effect: "info" as const } : draft))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const findings = drafts.map(({ about, effect, certainty, when = "window", summary, detail, nextStep, evidence }) => ({
    about,
    rule: about.id,
    effect,
    certainty: effect === "unknown" ? null : certainty === undefined ? "proven" : certainty,
    when,
    ...(isStanding({ about, effect }) && { standing: true as const }),
    summary,
    detail,
    nextStep,
    evidence: distinct(evidence),
  }));
  const [gravest] = drafts;
  const trouble = gravest && gravest.effect !== "info" ? { status: gravest.effect, headline: gravest.label } : {};
  return {
    id: definition.id,
    ...(definition.name !== undefined && { name: definition.name }),
    ...(definition.after && { after: definition.after }),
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

export const withoutRules = (stage: Assessed): Stage => stageSchema.parse(stage);
