const CODES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35 };
const MIN_WIDTH = 40;
const MAX_WIDTH = 110;

export type Tone = keyof typeof CODES;

export interface Style {
  width: number;
  isTerminal: boolean;
  paint: (tone: Tone, text: string) => string;
}

export function styleFor(stream: { isTTY?: boolean; columns?: number }, env: Partial<Record<string, string>>): Style {
  const hasColour = stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  return {
    width: Math.min(Math.max(stream.columns || 100, MIN_WIDTH), MAX_WIDTH),
    isTerminal: stream.isTTY === true,
    paint: (tone, text) => (hasColour && tone !== "plain" ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text),
  };
}
