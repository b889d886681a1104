import fs from "node:fs";

const DOCS = new URL("../../docs/", import.meta.url);

/** Each rule's entry in the docs: a heading that starts with its id, and the text under it. */
export const RULE_ENTRIES: { id: string; heading: string; text: string }[] = fs
  .readdirSync(DOCS)
  .filter((name) => name.endsWith(".md"))
  .flatMap((name) => [
    ...fs.readFileSync(new URL(name, DOCS), "utf8").matchAll(/^### (`\w+\.[\w-]+`.*)\n((?:(?!#).*\n)+)/gm),
  ])
  .flatMap(([, heading = "", text = ""]) =>
    [...heading.matchAll(/`([^`]+)`/g)].map(([, id = ""]) => ({ id, heading, text })),
  );
