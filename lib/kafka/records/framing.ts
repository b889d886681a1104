const ID_MAGIC = 0;
const GUID_MAGIC = 1;
const DEEPEST_MESSAGE = 100;

/** A key or a value in Confluent's wire format. */
export interface Frame {
  /** A number, or a GUID. */
  schemaId: number | string;
  /** What follows the id. For Protobuf it starts with the message's indexes. */
  payload: Buffer;
}

function numbered(bytes: Buffer): Frame | null {
  const schemaId = bytes.length >= 5 && bytes[0] === ID_MAGIC ? bytes.readInt32BE(1) : 0;
  // No registry hands out 0, and that is how a small binary integer starts.
  return schemaId > 0 ? { schemaId, payload: bytes.subarray(5) } : null;
}

function withGuid(bytes: Buffer): Frame | null {
  if (bytes.length < 17 || bytes[0] !== GUID_MAGIC) return null;
  const schemaId = bytes.toString("hex", 1, 17).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  return { schemaId, payload: bytes.subarray(17) };
}

/** The id is in front of the payload, or else in the `header` that newer serializers can be set to write. */
export function frameOf(bytes: Buffer, header?: Buffer | null): Frame | null {
  const named = header ? (numbered(header) ?? withGuid(header)) : null;
  if (named) return { schemaId: named.schemaId, payload: Buffer.concat([named.payload, bytes]) };
  return numbered(bytes) ?? withGuid(bytes);
}

/**
 * Which message of a Protobuf file a payload is: its place among the file's messages, then among that one's, and so
 * on. They are zigzag varints after their count, and a count of 0 stands for the file's first message.
 */
export function messageIndexesOf(payload: Buffer): { indexes: number[]; message: Buffer } | null {
  let position = 0;
  const next = (): number | null => {
    for (let value = 0, shift = 0; shift < 35; shift += 7) {
      const byte = payload[position++];
      if (byte === undefined) return null;
      value += (byte & 0x7f) * 2 ** shift;
      // An odd one is negative.
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : null;
    }
    return null;
  };
  const count = next();
  if (count === null || count > DEEPEST_MESSAGE) return null;
  const indexes = count === 0 ? [0] : Array.from({ length: count }, next);
  return indexes.every((index) => index !== null) ? { indexes, message: payload.subarray(position) } : null;
}
