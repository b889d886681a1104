import fs from "node:fs";
import { parse } from "yaml";

/** The first config on a page of the docs, with nothing changed but these addresses and names. */
export function documentedConfig(page: string, replacements: Record<string, string>): object {
  const text = fs.readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  let yaml = /```yaml\n(connections:.*?)```/s.exec(text)?.[1];
  if (yaml === undefined) throw new Error(`${page} has no config.`);
  for (const [example, real] of Object.entries(replacements)) {
    if (!yaml.includes(example)) throw new Error(`The config in ${page} has no "${example}".`);
    yaml = yaml.replaceAll(example, () => real);
  }
  return parse(yaml) as object;
}
