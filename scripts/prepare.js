// npm runs this for `npm pack` and for an install from git, which need dist/. It also runs it after every install in
// the checkout, which needs nothing, and which `npm start`, `npm test` and this very script may have started.
import fs from "node:fs";
import { ensureBuilt } from "./steps/build.js";
import { main, ROOT } from "./steps/commands.js";
import { ensurePackages } from "./steps/install.js";
import { writeLicences } from "./steps/licences.js";

const { npm_command: command, npm_config_global: global, npm_config_local_prefix: project } = process.env;
const isOwnProject = project !== undefined && fs.realpathSync(project) === fs.realpathSync(ROOT);
const isPacking = command === "pack" || command === "publish";

if (isPacking || !isOwnProject || global === "true") {
  await main(async () => {
    // A global install from git gives its clone no packages. The build needs no SQLite driver, so none is compiled.
    await ensurePackages("--global=false", "--dry-run=false", "--ignore-scripts");
    await ensureBuilt();
    writeLicences();
  });
}
