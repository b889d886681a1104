import { fieldOf, numberOf, Scalar, textOf, type Tree } from "./tree";

const LONGEST_DECIMAL_BYTES = 64;
const LARGEST_SCALE = 1000;
// From the year 0 to the end of 9999, which is what ISO 8601 writes with four digits.
const [FIRST_MS, LAST_MS] = [-62_167_219_200_000n, 253_402_300_799_999n];

/** `count` units since 1970, where a second has 10^`digits` of them. A sink takes it for UTC, with or without a zone. */
export function instantOf(count: bigint, digits: 3 | 6 | 9, wire: bigint = count): Scalar {
  const unit = 10n ** BigInt(digits);
  const fraction = ((count % unit) + unit) % unit;
  const ms = ((count - fraction) / unit) * 1000n;
  if (ms < FIRST_MS || ms > LAST_MS) return numberOf(wire);
  const seconds = new Date(Number(ms)).toISOString().slice(0, 19);
  return new Scalar("time", `${seconds}.${String(fraction).padStart(digits, "0")}Z`, String(wire));
}

export function dateOf(days: bigint): Scalar {
  const midnight = instantOf(days * 86_400_000n, 3, days);
  return midnight.kind === "time" ? new Scalar("time", midnight.text.slice(0, 10), midnight.count) : midnight;
}

/** From a big-endian two's complement. It has no zeros at its end, as ClickHouse prints one. */
export function decimalOf(unscaled: Uint8Array, scale: number): Scalar {
  if (unscaled.length > LONGEST_DECIMAL_BYTES || !Number.isInteger(scale) || Math.abs(scale) > LARGEST_SCALE) {
    return new Scalar("bytes", Buffer.from(unscaled).toString("base64"));
  }
  const value = BigInt.asIntN(8 * unscaled.length, BigInt(`0x0${Buffer.from(unscaled).toString("hex")}`));
  if (scale <= 0) return numberOf(value * 10n ** BigInt(-scale));
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, "0");
  const fraction = digits.slice(-scale).replace(/0+$/, "");
  return numberOf(`${value < 0n ? "-" : ""}${digits.slice(0, -scale)}${fraction && "."}${fraction}`);
}

export const uuidOf = (bytes: Uint8Array): string =>
  Buffer.from(bytes)
    .toString("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

const millis = (count: bigint): Scalar => instantOf(count, 3);
const micros = (count: bigint): Scalar => instantOf(count, 6);
const nanos = (count: bigint): Scalar => instantOf(count, 9);

/** By Avro's names, Connect's and Debezium's. A time of day or a duration names no instant, and stays a number. */
const TIMES = new Map<string, (count: bigint) => Scalar>([
  ["date", dateOf],
  ["timestamp-millis", millis],
  ["timestamp-micros", micros],
  ["timestamp-nanos", nanos],
  ["local-timestamp-millis", millis],
  ["local-timestamp-micros", micros],
  ["local-timestamp-nanos", nanos],
  ["org.apache.kafka.connect.data.Date", dateOf],
  ["org.apache.kafka.connect.data.Timestamp", millis],
  ["io.debezium.time.Date", dateOf],
  ["io.debezium.time.Timestamp", millis],
  ["io.debezium.time.MicroTimestamp", micros],
  ["io.debezium.time.NanoTimestamp", nanos],
]);

const DECIMALS = ["decimal", "org.apache.kafka.connect.data.Decimal"];
// These carry their scale with each value.
const SCALED_DECIMALS = ["io.debezium.data.VariableScaleDecimal", "confluent.type.Decimal"];

/** What a value means under its logical type. One that is not known here, or does not fit, leaves it as it is. */
export function withLogicalType(value: Tree, name: string | undefined, scale = 0): Tree {
  if (name === undefined) return value;
  const scaled = SCALED_DECIMALS.includes(name);
  const plain = scaled ? fieldOf(value, "value") : value;
  if (!(plain instanceof Scalar)) return value;
  if (plain.kind !== "bytes") return (/^-?\d+$/.test(plain.text) && TIMES.get(name)?.(BigInt(plain.text))) || value;
  const bytes = Buffer.from(plain.text, "base64");
  if (scaled) return decimalOf(bytes, Number(textOf(fieldOf(value, "scale"))));
  if (name === "uuid" && bytes.length === 16) return uuidOf(bytes);
  return DECIMALS.includes(name) ? decimalOf(bytes, scale) : value;
}
