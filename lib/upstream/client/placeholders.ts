import type { SqlUpstream, UpstreamSource } from "@/lib/model/pipeline";
import type { Window } from "@/lib/model/time";

type Bound = keyof Window;

const PLACEHOLDER = /:(?<bound>from|to)(?:_(?<unit>s|ms))?(?!\w)/;

// What a placeholder cannot be in: strings, quoted names and comments, and PostgreSQL's casts.
const OPAQUE: Record<SqlUpstream["kind"], RegExp[]> = {
  postgres: [
    /(?<!\w)[eE]'(?:[^'\\]|\\.|'')*'/,
    /'[^']*'|"[^"]*"/,
    /(?<![\w$])(?<tag>\$(?:[A-Za-z_]\w*)?\$).*?\k<tag>/,
    // Its comments nest, as when a stretch that has one is commented out.
    /--[^\n]*|\/\*(?:(?!\/\*|\*\/).|\/\*(?:(?!\*\/).)*\*\/)*\*\//,
    /::/,
  ],
  mysql: [/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`/, /(?:--(?=\s|$)|#)[^\n]*|\/\*.*?\*\//],
};

/** A placeholder, a semicolon, or a stretch of text in which neither counts. */
function tokenPattern(kind: UpstreamSource["kind"]): RegExp {
  const parts = kind === "http" ? [PLACEHOLDER] : [...OPAQUE[kind], PLACEHOLDER, /;/];
  return new RegExp(parts.map((part) => part.source).join("|"), "gs");
}

export function unusedBounds(template: string, kind: UpstreamSource["kind"]): Bound[] {
  const used = [...template.matchAll(tokenPattern(kind))].map((match) => match.groups?.bound);
  return (["from", "to"] as const).filter((bound) => !used.includes(bound));
}

/** Writes the window into a query or a path. `spell` gives an instant in the form that the server takes. */
export function fillWindow(
  template: string,
  kind: UpstreamSource["kind"],
  window: Window,
  spell: (instant: string) => string,
): string {
  return template.replace(tokenPattern(kind), (token, ...rest: unknown[]) => {
    const { bound, unit } = rest.at(-1) as { bound?: Bound; unit?: "s" | "ms" };
    if (bound === undefined) return token;
    if (unit === undefined) return spell(window[bound]);
    const ms = Date.parse(window[bound]);
    // Of whole seconds, `>= from` and `< to` select the same ones when both bounds are rounded up.
    return String(unit === "ms" ? ms : Math.ceil(ms / 1000));
  });
}

/** The query up to its first semicolon, and whatever follows that other than comments. */
export function splitStatement(query: string, kind: SqlUpstream["kind"]): { statement: string; rest: string } {
  const pattern = tokenPattern(kind);
  const end = [...query.matchAll(pattern)].find(([token]) => token === ";")?.index ?? query.length;
  const rest = query.slice(end).replace(pattern, (token) => (/^(;|--|#|\/\*)/.test(token) ? "" : token));
  return { statement: query.slice(0, end).trim(), rest: rest.trim() };
}
