// PostgreSQL refuses the NUL character in text, and a pasted note or a quoted record can hold one. So it is stored as
// two noncharacters, which Unicode sets aside for a program's own use. The first is doubled where it stands for itself.
const MARK = "\uFFFF";
const NUL = `${MARK}\uFFFE`;

export const escapeText = (text: string): string => text.replaceAll(MARK, MARK + MARK).replaceAll("\0", NUL);

export const unescapeText = (stored: string): string =>
  stored.replace(/\uFFFF[\uFFFE\uFFFF]/g, (pair) => (pair === NUL ? "\0" : MARK));
