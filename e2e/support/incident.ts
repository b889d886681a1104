import {
  batchOfThree,
  bystanders,
  confirmFates,
  expectation,
  inject,
  observeFates,
  SCENARIOS,
  type Fate,
  type Injection,
  type Scenario,
} from "@/lab";

export const PIPELINE = "orders";
export const MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>";

/** A dropped batch whose bad value is markup, so that a lost record holds it. */
const markupDrop: Scenario = {
  name: "markup-drop",
  summary: "A batch is dropped because one of its numbers is a piece of HTML",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "all" } });
    const batch = batchOfThree({ quantity: MARKUP });
    const window = await pipeline.window(async () => {
      await pipeline.deliver([...batch, ...bystanders()]);
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: pipeline.produced.filter(({ id }) => batch.some((order) => order.id === id)) });
    const expected = expectation(pipeline, fates, { outcome: "rows-missing", blamed: "connector" });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};

export interface Incident extends Injection {
  /** The truth about each record of the window, as the lab read it from the servers. */
  fates: Fate[];
  /** The batch that did not reach the table, whether it was dropped or dead-lettered. */
  lost: { partition: number; firstOffset: string; lastOffset: string; ids: string[] };
}

export async function injectIncident(name: string): Promise<Incident> {
  const scenario = [markupDrop, ...SCENARIOS].find((candidate) => candidate.name === name);
  if (!scenario) throw new Error(`There is no scenario ${name}.`);
  let fates: Fate[] = [];
  const stage: Scenario["stage"] = async (bench) => {
    const staged = await scenario.stage(bench);
    fates = await observeFates(staged.pipeline, staged.window);
    return staged;
  };
  const injection = await inject({ ...scenario, stage }, { pipelineId: PIPELINE });
  const [range] = injection.cases[0].expected.ranges;
  if (range?.bucket !== "lost" && range?.bucket !== "deadLettered") throw new Error(`${name} loses no records.`);
  const ids = fates.filter(({ bucket }) => bucket === range.bucket).map(({ record }) => record.id);
  return { ...injection, fates, lost: { ...range, ids } };
}
