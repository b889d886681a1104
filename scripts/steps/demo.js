import fs from "node:fs";
import path from "node:path";
import { announce, inRoot, runLab, runRowtrace, StepError } from "./commands.js";

export const BUNDLES_DIR = inRoot("demo");

export function bundleFiles() {
  const names = fs.existsSync(BUNDLES_DIR) ? fs.readdirSync(BUNDLES_DIR) : [];
  return names.filter((name) => name.endsWith(".json.gz")).map((name) => path.join(BUNDLES_DIR, name));
}

/** Injects the demo's incidents into the running lab and investigates each. */
export async function investigateDemo(env) {
  announce("Injecting incidents");
  await runLab(["demo"], { env });
  const config = path.join(env.LAB_DIR, "demo", "rowtrace.yaml");
  const incidents = JSON.parse(fs.readFileSync(path.join(env.LAB_DIR, "demo", "incidents.json"), "utf8"));

  announce("Investigating them");
  const runs = [];
  for (const { pipeline, from, to, scenario } of incidents) {
    const args = ["investigate", "--config", config, "--pipeline", pipeline, "--from", from, "--to", to, "--json"];
    // Finding a problem is the point, so its exit codes are no failure here.
    const output = await runRowtrace(args, { env, capture: true, accept: [0, 1, 3] });
    if (output === "") throw new StepError(`The run for ${pipeline} did not finish.`);
    const { id, verdict } = JSON.parse(output);
    console.log(`${pipeline}: ${verdict.headline}`);
    runs.push({ id, scenario });
  }
  return { config, runs };
}
