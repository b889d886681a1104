const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];

export interface JsonLimits {
  values: number;
  /** In any one list or object. */
  items: number;
  depth: number;
}

/** Which limit the JSON passes first, if any. Parsing takes some thirty times the memory of dense text, and this takes none. */
export function limitPassedBy(json: string, most: JsonLimits): keyof JsonLimits | null {
  const outer: number[] = [];
  let [values, items] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    // Braces and square brackets differ in this one bit.
    const bracket = code | 0x20;
    if (code === QUOTE) {
      while (++at < json.length && json.charCodeAt(at) !== QUOTE) if (json.charCodeAt(at) === BACKSLASH) at++;
    } else if (code === COMMA) {
      if (++items >= most.items) return "items";
      if (++values > most.values) return "values";
    } else if (bracket === 0x7b) {
      if (outer.push(items) > most.depth) return "depth";
      if (++values > most.values) return "values";
      items = 0;
    } else if (bracket === 0x7d) items = outer.pop() ?? 0;
  }
  return null;
}
