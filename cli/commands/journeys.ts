import { exportFile } from "@/lib/exports/verbs/export-file";
import { selectJourneys } from "@/lib/model/journey-page";
import { parseJourneyFilter, type TypedJourneyFilter } from "@/lib/runs/verbs/journeys";
import { getRunWith } from "@/lib/service/get-run";
import { printFile } from "../files";
import { renderJourneys } from "../render/journeys";
import { styleFor } from "../render/layout";
import { withStore } from "../run-command";

export interface JourneysOptions extends TypedJourneyFilter {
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
