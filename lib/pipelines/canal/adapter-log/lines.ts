import { StringDecoder } from "node:string_decoder";
import { encodingOf } from "@/lib/input/text";

// A line with a thousand rows says what it is at its start, and whose it is at its end.
const HEAD = 4096;
const TAIL = 1024;
const CUT = " … ";

const shorten = (line: string): string =>
  line.length <= HEAD + CUT.length + TAIL ? line : line.slice(0, HEAD) + CUT + line.slice(-TAIL);

type Decode = (bytes: Uint8Array) => string;

function decoderFor(encoding: string): Decode {
  if (encoding === "utf-8") {
    // Several times as fast as a TextDecoder that streams.
    const utf8 = new StringDecoder("utf8");
    return (bytes) => utf8.write(bytes);
  }
  const utf16 = new TextDecoder(encoding);
  return (bytes) => utf16.decode(bytes, { stream: true });
}

/** Turns bytes of UTF-8 or UTF-16 into lines that are not empty. Of a long line, only both ends are ever held. */
export class LineReader {
  #decode: Decode | null = null;
  #undecided: Uint8Array = new Uint8Array();
  #open = "";

  constructor(private readonly onLine: (line: string) => void) {}

  push(bytes: Uint8Array): void {
    if (this.#decode) {
      this.#split(this.#decode(bytes));
      return;
    }
    this.#undecided = Buffer.concat([this.#undecided, bytes]);
    if (this.#undecided.length < 2) return;
    this.#decode = decoderFor(encodingOf(this.#undecided));
    this.push(this.#undecided);
  }

  /** Gives the last line, where no line break follows it. */
  end(): void {
    this.#split("\n");
  }

  #split(text: string): void {
    // A file that was emptied while the adapter had it open starts with a run of zeros.
    const pieces = (text.includes("\0") ? text.replace(/\0+/g, "") : text).split(/[\r\n]+/);
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        if (this.#open !== "") this.onLine(this.#open);
        this.#open = "";
      }
      this.#open = shorten(this.#open + piece);
    }
  }
}
