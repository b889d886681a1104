import fs from "node:fs";
import { parseArgs } from "node:util";
import { ensureBuilt } from "./steps/build.js";
import { announce, inRoot, main, runRowtrace, StepError } from "./steps/commands.js";
import { investigateDemo } from "./steps/demo.js";
import { ensureInstalled } from "./steps/install.js";
import { HOW_TO_GET_JAVA, missingLabTools, withOwnLab } from "./steps/own-lab.js";
import { choosePort } from "./steps/port.js";

function readOptions() {
  try {
    return parseArgs({ options: { port: { type: "string" } } }).values;
  } catch {
    throw new StepError("Usage: npm start [-- --port NUMBER]", 2);
  }
}

await main(async () => {
  const askedPort = readOptions().port ?? process.env.PORT;
  // A taken port is refused now, not after minutes of building.
  await choosePort(askedPort);
  const start = async (args, env) => {
    announce("Starting the dashboard");
    const port = await choosePort(askedPort);
    await runRowtrace([...args, "--port", port], { env, foreground: true, speaksForItself: true });
  };

  await ensureInstalled();
  await ensureBuilt();
  if (process.env.ROWTRACE_CONFIG || fs.existsSync(inRoot("rowtrace.yaml"))) return start(["serve"]);

  const missing = missingLabTools();
  if (missing.length === 0) {
    console.log("There is no rowtrace.yaml, so this is a demo on real servers, all on loopback.");
    return withOwnLab("start", async (env) => {
      const { config } = await investigateDemo(env);
      await start(["serve", "--config", config], env);
    });
  }

  console.log(`\nThe live demo needs ${missing.join(" and ")}. To install:\n${HOW_TO_GET_JAVA}`);
  console.log("Until then, the dashboard shows runs that were recorded from the lab.");
  return start(["demo"]);
});
