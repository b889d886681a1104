import { HIDDEN } from "@/lib/model/evidence";

export { HIDDEN };

const SECRET_WORD = "(?:password|passwd|pwd|secret|access[._-]?token|api[._-]?key|access[._-]?key|credentials?)";
const ASSIGNED_SECRET = new RegExp(
  String.raw`(${SECRET_WORD}[\w.-]*["']?\s*(?:=|:(?=\s*["']))\s*)(?:"([^"]*)"|'([^']*)'|(\[hidden\]|[^\s,;&"')}\]]+))`,
  "gi",
);
const URL_PASSWORD = /(\b[a-z][\w+.-]{0,20}:\/\/[^\s:/@]+:)([^\s/]+)(?=@)/gi;
const AUTHORIZATION = /(authorization["']?\s*[:=]\s*["']?(?:basic|bearer)\s+)[\w+/=.~-]+/gi;

// Anything shorter would blank out ordinary words and digits all over the evidence.
const SHORTEST_SECRET = 4;

/** The secrets that a longer value holds, such as the password in a JAAS line or a JDBC address. */
export function secretsWithin(text: string): string[] {
  const assigned = [...text.matchAll(ASSIGNED_SECRET)].map((match) => match[2] ?? match[3] ?? match[4] ?? "");
  return [...assigned, ...[...text.matchAll(URL_PASSWORD)].map((match) => match[2] ?? "")];
}

/** Removes known secrets, and whatever is written like one, from text that a source sent. */
export class Redactor {
  #secrets: string[] = [];

  learn(secret: string | null): void {
    if (secret === null || secret.length < SHORTEST_SECRET) return;
    const spellings = [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)];
    // Longest first, so that a secret which contains another is removed whole.
    this.#secrets = [...new Set([...this.#secrets, ...spellings])].sort((a, b) => b.length - a.length);
  }

  clean(text: string): string {
    return this.#secrets
      .reduce((cleaned, secret) => cleaned.replaceAll(secret, HIDDEN), text)
      .replace(ASSIGNED_SECRET, (_match, lead: string, double?: string, single?: string) => {
        const quote = double !== undefined ? '"' : single !== undefined ? "'" : "";
        return `${lead}${quote}${HIDDEN}${quote}`;
      })
      .replace(URL_PASSWORD, `$1${HIDDEN}`)
      .replace(AUTHORIZATION, `$1${HIDDEN}`);
  }
}
