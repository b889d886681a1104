import { exportFile } from "@/lib/exports/verbs/export-file";
import { selectJourneys } from "@/lib/model/journey";
import { parseJourneyFilter, type TypedJourneyFilter } from "@/lib/runs/verbs/list-runs";
import { closeContext, openContext } from "@/lib/service/context";
import { getRunWith } from "@/lib/service/find";
import { findConfigFile, printFile } from "../files";
import { renderJourneys } from "../render/journeys";
import { styleFor } from "../render/layout";

export interface JourneysOptions extends TypedJourneyFilter {
  config?: string;
  json?: boolean;
  csv?: boolean;
}

export async function showJourneys(id: string, { config, json, csv, ...typed }: JourneysOptions): Promise<void> {
  const ctx = await openContext({ storeFrom: findConfigFile(config) });
  try {
    if (json || csv) {
      printFile(await exportFile(ctx, id, json ? "journeys.json" : "journeys.csv", typed));
    } else {
      const filter = parseJourneyFilter(typed);
      const { journeys } = await getRunWith(ctx, id, "journeys");
      const style = styleFor(process.stdout, process.env);
      process.stdout.write(renderJourneys(selectJourneys(journeys, filter), journeys.length, style));
    }
  } finally {
    await closeContext(ctx);
  }
}
