import { exportFile } from "@/lib/exports/verbs/export-file";
import { closeContext, openContext } from "@/lib/service/context";
import { getRunWith } from "@/lib/service/find";
import { describeIdShortfall } from "@/lib/wording/plan";
import { findConfigFile, printFile } from "../files";
import { styleFor } from "../render/layout";
import { renderPlan } from "../render/plan";

export interface PlanOptions {
  config?: string;
  json?: boolean;
  csv?: "ranges" | "ids";
}

export async function showPlan(id: string, { config, json, csv }: PlanOptions): Promise<void> {
  const ctx = await openContext({ storeFrom: findConfigFile(config) });
  try {
    const run = await getRunWith(ctx, id, "plan");
    if (csv) {
      printFile(await exportFile(ctx, id, `${csv}.csv`));
      const shortfall = csv === "ids" && describeIdShortfall(run.plan);
      if (shortfall) console.error(shortfall);
    } else {
      const style = styleFor(process.stdout, process.env);
      process.stdout.write(json ? `${JSON.stringify(run.plan)}\n` : renderPlan(run, run.plan, style));
    }
  } finally {
    await closeContext(ctx);
  }
}
