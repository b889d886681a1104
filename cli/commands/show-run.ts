import { exportFile } from "@/lib/exports/verbs/export-file";
import { selectJourneys } from "@/lib/model/journey";
import { parseJourneyFilter, type TypedJourneyFilter } from "@/lib/runs/verbs/list-runs";
import { getRunWith } from "@/lib/service/find";
import { describeIdShortfall } from "@/lib/wording/plan";
import { printFile } from "../files";
import { renderJourneys } from "../render/journeys";
import { styleFor } from "../render/layout";
import { renderPlan } from "../render/plan";
import { printAnswer, withStore } from "../run-command";

interface PlanOptions {
  config?: string;
  json?: boolean;
  csv?: "ranges" | "ids";
}

export async function showPlan(id: string, { config, json, csv }: PlanOptions): Promise<void> {
  await withStore(config, async (ctx) => {
    const run = await getRunWith(ctx, id, "plan");
    if (csv) {
      printFile(await exportFile(ctx, id, `${csv}.csv`));
      const shortfall = csv === "ids" && describeIdShortfall(run.plan);
      if (shortfall) console.error(shortfall);
    } else {
      printAnswer(run.plan, json, (style) => renderPlan(run, run.plan, style));
    }
  });
}

interface JourneysOptions extends TypedJourneyFilter {
  config?: string;
  json?: boolean;
  csv?: boolean;
}

export async function showJourneys(id: string, { config, json, csv, ...typed }: JourneysOptions): Promise<void> {
  await withStore(config, async (ctx) => {
    if (json || csv) {
      printFile(await exportFile(ctx, id, json ? "journeys.json" : "journeys.csv", typed));
    } else {
      const filter = parseJourneyFilter(typed);
      const { journeys } = await getRunWith(ctx, id, "journeys");
      const style = styleFor(process.stdout, process.env);
      process.stdout.write(renderJourneys(selectJourneys(journeys, filter), journeys.length, style));
    }
  });
}
