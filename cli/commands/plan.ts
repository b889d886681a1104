import { exportFile } from "@/lib/exports/verbs/export-file";
import { getRunWith } from "@/lib/service/get-run";
import { describeIdShortfall } from "@/lib/wording/plan";
import { printFile } from "../files";
import { renderPlan } from "../render/plan";
import { printAnswer, withStore } from "../run-command";

export interface PlanOptions {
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
