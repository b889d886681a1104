import vm from "node:vm";

const POSIX_CLASSES: Partial<Record<string, string>> = {
  Lower: "a-z",
  Ll: "a-z",
  Upper: "A-Z",
  Lu: "A-Z",
  Alpha: "a-zA-Z",
  L: "a-zA-Z",
  Digit: "0-9",
  N: "0-9",
  Nd: "0-9",
  Alnum: "a-zA-Z0-9",
  XDigit: "0-9a-fA-F",
  Punct: String.raw`!-\/:-@\[-\x60{-~`,
};
const ANCHORS: Partial<Record<string, string>> = { A: "^", z: "$", Z: "$" };
// JavaScript would take any other letter after a backslash for the letter itself, and reads digits by other rules.
const SAME_ESCAPE = /^\\([^A-Za-z\d]|[bBdDfnrsStuwWx])$/;
// A class that starts with "]", and a code point in braces.
const READ_OTHERWISE = /\[\^?\]|\\x\{/;
const TOKEN = /\\Q.*?(?:\\E|$)|\\p\{\w+\}|\\.|&&|./gs;

/** Null for what JavaScript would read in another way, such as a class within a class. */
function translate(pattern: string): string | null {
  if (READ_OTHERWISE.test(pattern)) return null;
  let [source, inClass] = ["", false];
  for (const [token] of pattern.matchAll(TOKEN)) {
    let own: string | undefined = token;
    if (token.startsWith("\\Q")) own = token.replace(/^\\Q|\\E$/g, "").replace(/\W/g, "\\$&");
    else if (token.startsWith("\\p{")) {
      // Its first letter would end a range.
      if (inClass && source.endsWith("-")) return null;
      const members = POSIX_CLASSES[token.slice(3, -1)];
      own = members && (inClass ? members : `[${members}]`);
    } else if (token.startsWith("\\") && !SAME_ESCAPE.test(token)) own = inClass ? undefined : ANCHORS[token.slice(1)];
    else if (inClass && (token === "[" || token === "&&")) return null;
    else if (token === "[" || token === "]") inClass = token === "[";
    if (typeof own !== "string") return null;
    source += own;
  }
  return source;
}

/** A Java pattern, to be matched against the whole of a topic's name, which is ASCII. Null where that cannot be done here. */
export function wholeMatch(pattern: string | undefined): RegExp | null {
  if (pattern === undefined) return null;
  const anyCase = /^(\^?)\(\?i\)/;
  const source = translate(pattern.replace(anyCase, "$1"));
  try {
    return source === null ? null : new RegExp(`^(?:${source})$`, anyCase.test(pattern) ? "i" : "");
  } catch {
    return null;
  }
}

const MATCH_TIME_MS = 1000;

/** Null where the pattern cannot be matched here. It can backtrack without end, and only a script can be given a time limit. */
export function namesMatching(pattern: string, names: string[]): string[] | null {
  const whole = wholeMatch(pattern);
  const run = (): string[] | null => whole && names.filter((name) => whole.test(name));
  try {
    return vm.runInNewContext("run()", { run }, { timeout: MATCH_TIME_MS }) as string[] | null;
  } catch {
    return null;
  }
}
