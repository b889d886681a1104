import type { Variant } from "./config-file";
import { expectation, type Expectation, type ExpectedFinding, type Verdict } from "./expectation";
import type { Pipeline, Produced } from "./pipeline";
import type { Case } from "./scenario";
import { reclassify, type Fate } from "./truth";

/** One case with `identity` and one without. */
export function bothWays(
  withIdentity: Expectation,
  without: Expectation = withIdentity,
  variant: Omit<Variant, "identity"> = {},
): [Case, Case] {
  return [
    { name: "identity", variant: { ...variant, identity: true }, expected: withIdentity },
    { name: "no-identity", variant: { ...variant, identity: false }, expected: without },
  ];
}

/** The answer to a false alarm. Giving up is no way to pass one, so the stages have to be green. */
export function allClear(pipeline: Pipeline, fates: Fate[], findings: ExpectedFinding[] = []): Expectation {
  const stages = { kafka: "only-one-replica", connector: "ok", offsets: "ok", insert: "ok" } as const;
  return expectation(pipeline, fates, { outcome: "all-accounted-for", blamed: null, stages, findings });
}

/** The answer where these records reached ClickHouse, and nothing shows what they should have made there. */
export function undecided(pipeline: Pipeline, fates: Fate[], records: Produced[]): Expectation {
  const findings = [{ stage: "partition", rule: "partition.undecided" }];
  return expectation(pipeline, reclassify(fates, records, "unknown"), {
    outcome: "cannot-tell",
    blamed: null,
    findings,
  });
}

/**
 * The answer where every record has its row and the logs cannot show it. The insert stage is unknown, and so are the
 * `open` records.
 */
export function blindInsert(
  pipeline: Pipeline,
  fates: Fate[],
  finding: Omit<ExpectedFinding, "stage">,
  open: Produced[] = [],
): Expectation {
  const verdict: Verdict = {
    outcome: open.length > 0 ? "cannot-tell" : "all-accounted-for",
    blamed: null,
    stages: { insert: "unknown" },
    findings: [{ stage: "insert", ...finding }],
  };
  return expectation(pipeline, reclassify(fates, open, "unknown"), verdict);
}
