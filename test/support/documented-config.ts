import fs from "node:fs";
import { parse } from "yaml";

/** The first config on a page of the docs, or below `page#Heading`, with nothing changed but these addresses and names. */
export function documentedConfig(page: string, replacements: Record<string, string>): object {
  const [file = "", heading] = page.split("#");
  const whole = fs.readFileSync(new URL(`../../docs/${file}`, import.meta.url), "utf8");
  const text = heading === undefined ? whole : (whole.split(`\n## ${heading}\n`)[1] ?? "");
  let yaml = /```yaml\n(connections:.*?)```/s.exec(text)?.[1];
  if (yaml === undefined) throw new Error(`${page} has no config.`);
  for (const [example, real] of Object.entries(replacements)) {
    if (!yaml.includes(example)) throw new Error(`The config in ${page} has no "${example}".`);
    yaml = yaml.replaceAll(example, () => real);
  }
  return parse(yaml) as object;
}
