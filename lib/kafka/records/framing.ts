import { uuidOf } from "./logical-types";

const ID_MAGIC = 0;
const GUID_MAGIC = 1;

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
  return { schemaId: uuidOf(bytes.subarray(1, 17)), payload: bytes.subarray(17) };
}

/** The id is in front of the payload, or else in the `header` that newer serializers can be set to write. */
export function frameOf(bytes: Buffer, header?: Buffer | null): Frame | null {
  const named = header ? (numbered(header) ?? withGuid(header)) : null;
  if (named) return { schemaId: named.schemaId, payload: Buffer.concat([named.payload, bytes]) };
  return numbered(bytes) ?? withGuid(bytes);
}
