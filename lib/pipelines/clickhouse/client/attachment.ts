import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";

/** A table that is sent beside a query and lasts only as long: ClickHouse's "external data". It needs no grant. */
export interface Attachment {
  name: string;
  /** As in CREATE TABLE. */
  columns: string;
  rowBinary: Buffer;
}

/** The body and the headers of a request that carries it. */
export function asForm({ name, columns, rowBinary }: Attachment): {
  values: Readable;
  http_headers: Record<string, string>;
} {
  const boundary = randomUUID();
  const part = (disposition: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n`;
  const field = (suffix: string, value: string): string => `${part(`name="${name}_${suffix}"`)}${value}\r\n`;
  const head = field("structure", columns) + field("format", "RowBinary") + part(`name="${name}"; filename="${name}"`);
  const body = [Buffer.from(head), rowBinary, Buffer.from(`\r\n--${boundary}--\r\n`)];
  return {
    values: Readable.from(body, { objectMode: false }),
    http_headers: { "Content-Type": `multipart/form-data; boundary=${boundary}` },
  };
}
