import fs from "node:fs";
import { inRoot, ROOT, StepError } from "./commands.js";

// Few commands need these, and every command would have to parse them if they were in its file. They are half of it.
const KEPT_APART = ["avsc", "aws-msk-iam-sasl-signer-js", "mysql2", "protobufjs"];

const fileOf = (name) => `cli-${name}.cjs`;

const keepApart = {
  name: "keep-apart",
  setup(build) {
    const filter = new RegExp(`^(${KEPT_APART.join("|")})$`);
    build.onResolve({ filter }, ({ path }) => ({ path, namespace: "apart" }));
    build.onLoad({ filter, namespace: "apart" }, ({ path }) => ({
      contents: `module.exports = require("./${fileOf(path)}");`,
    }));
    build.onResolve({ filter: /./, namespace: "apart" }, ({ path }) => ({ path, external: true }));
  },
};

/** Writes dist/cli.cjs, and beside it the packages that it loads on demand. `external` ones are left to npm. */
export async function bundleCli(external) {
  const { build } = await import("esbuild");
  const bundle = async (name, options) => {
    const draft = inRoot("dist", `draft.${process.pid}.${name}`);
    const shared = { absWorkingDir: ROOT, bundle: true, platform: "node", format: "cjs", target: "node20", external };
    await build({ ...shared, outfile: draft, ...options }).catch((error) => {
      throw error.errors ? new StepError("The command line does not build.") : error;
    });
    // A command that starts meanwhile gets the old file or the new one, never half of one.
    fs.renameSync(draft, inRoot("dist", name));
  };
  await Promise.all(KEPT_APART.map((name) => bundle(fileOf(name), { entryPoints: [name] })));
  await bundle("cli.cjs", {
    entryPoints: ["cli/main.ts"],
    plugins: [keepApart],
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
  // bin/run-bundle.js leaves these, and would never read one of an earlier build again.
  for (const name of fs.readdirSync(inRoot("dist"))) {
    if (name.endsWith(".cache")) fs.rmSync(inRoot("dist", name), { force: true });
  }
}
