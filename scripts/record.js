// Regenerates demo/, the runs that `rowtrace demo` shows.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { ensureBuilt } from "./steps/build.js";
import { inRoot, main, runRowtrace } from "./steps/commands.js";
import { bundleFiles, BUNDLES_DIR, investigateDemo } from "./steps/demo.js";
import { ensureInstalled } from "./steps/install.js";
import { withOwnLab } from "./steps/own-lab.js";
import { scrub } from "./steps/scrub.js";

await main(async () => {
  await ensureInstalled();
  await ensureBuilt(["cli"]);
  const bundles = await withOwnLab("record", async (env) => {
    const machine = { folders: [env.LAB_DIR, path.resolve(inRoot()), os.homedir()], hostname: os.hostname() };
    const exported = path.join(env.LAB_DIR, "exported.json.gz");
    const made = [];
    for (const { id, scenario } of (await investigateDemo(env)).runs) {
      await runRowtrace(["export", id, exported], { env });
      const bundle = scrub(JSON.parse(gunzipSync(fs.readFileSync(exported)).toString("utf8")), machine);
      const name = `${String(made.length + 1).padStart(2, "0")}-${scenario}.json.gz`;
      made.push({ name, bytes: gzipSync(JSON.stringify(bundle), { level: 9 }) });
    }
    return made;
  });

  // The old ones go only now, so a failure leaves them in place.
  for (const file of bundleFiles()) fs.rmSync(file);
  fs.mkdirSync(BUNDLES_DIR, { recursive: true });
  for (const { name, bytes } of bundles) {
    fs.writeFileSync(path.join(BUNDLES_DIR, name), bytes);
    console.log(`demo/${name}: ${Math.ceil(bytes.length / 1024)} KB`);
  }
});
