import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";

// A line with a thousand rows says what it is at its start, and whose it is at its end.
const HEAD = 4096;
const TAIL = 1024;
const CUT = " … ";

const shorten = (line: string): string =>
  line.length <= HEAD + CUT.length + TAIL ? line : line.slice(0, HEAD) + CUT + line.slice(-TAIL);

/** Turns bytes of UTF-8 or UTF-16 into lines that are not empty. Of a long line, only both ends are ever held. */
export class LineReader {
  #decoder: InstanceType<typeof TextDecoder> | undefined;
  #open = "";

  constructor(private readonly onLine: (line: string) => void) {}

  /** The first piece must hold the whole byte order mark, where there is one. */
  push(bytes: Uint8Array): void {
    this.#decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8");
    this.#split(this.#decoder.decode(bytes, { stream: true }));
  }

  /** Gives the last line, where no line break follows it. */
  end(): void {
    this.#split("\n");
  }

  #split(text: string): void {
    for (const [index, piece] of text.split(/[\r\n]+/).entries()) {
      if (index > 0) {
        if (this.#open !== "") this.onLine(this.#open);
        this.#open = "";
      }
      // A file that was emptied while the adapter had it open starts with a run of zeros.
      this.#open = shorten(this.#open === "" ? piece.replace(/^\0+/, "") : this.#open + piece);
    }
  }
}
