import { randomInt } from "node:crypto";

// Lower case and digits survive chat, shells and being read aloud; i, l, o and u are left out as look-alikes.
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

/** 80 random bits. */
export function newId(): string {
  return Array.from({ length: 16 }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join("");
}
