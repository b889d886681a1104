import type { Command } from "commander";
import { deleteIncident } from "@/lib/incidents/verbs/change";
import { deleteRun } from "@/lib/runs/verbs/start";
import { findSubject } from "@/lib/service/find";
import { STORE_CONFIG_HELP } from "../files";
import { withStore } from "../run-command";

interface DeleteOptions {
  config?: string;
  withRuns?: boolean;
}

export function addDeleteCommand(program: Command): void {
  program
    .command("delete")
    .description("delete a run or an incident for good, with its links")
    .argument("<id>", "the id of a stored run or incident")
    .option("--with-runs", "delete an incident's runs too")
    .option("--config <file>", STORE_CONFIG_HELP)
    .action(deleteSubject);
}

async function deleteSubject(id: string, { config, withRuns = false }: DeleteOptions): Promise<void> {
  await withStore(config, async (ctx) => {
    const { kind } = await findSubject(ctx, id);
    if (kind === "run") await deleteRun(ctx, id);
    else await deleteIncident(ctx, id, { runs: withRuns ? "delete" : "keep" });
    const runs = kind === "run" ? "" : withRuns ? " Its runs went with it." : " Its runs stay.";
    console.log(`The ${kind} is deleted.${runs}`);
  });
}
