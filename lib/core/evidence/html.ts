import { clip } from "@/lib/wording/count";

const OPENING = /<(?:!doctype html|html|head|body|title|h1)[\s>]/i;

/** A message that ends in a web page, as a proxy sends for an error, with the page's title in the page's place. */
export function withoutHtml(message: string): string {
  const start = message.search(OPENING);
  if (start < 0) return message;
  const found = /<(?:title|h1)[^<>]{0,200}>([^<]{1,500})</i.exec(message.slice(start))?.[1];
  const title = found?.replace(/\s+/g, " ").trim();
  return `${message.slice(0, start)}an HTML page${title ? ` titled "${clip(title, 100)}"` : ""}`;
}
