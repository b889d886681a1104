import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** A hash of the names and contents of the files at or under `inputs`. Tests are left out, as no build holds them. */
export function fingerprint(root, inputs) {
  const hash = createHash("sha256");
  const visit = (name) => {
    const file = path.join(root, name);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      for (const entry of fs.readdirSync(file).sort()) visit(`${name}/${entry}`);
    } else if (stats && !/\.test\.tsx?$/.test(name)) {
      hash.update(`${name}\0${stats.size}\0`).update(fs.readFileSync(file));
    }
  };
  inputs.forEach(visit);
  return hash.digest("hex");
}
