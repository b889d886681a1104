import { createHash, randomBytes, randomInt } from "node:crypto";

// Lower case and digits survive chat, shells and being read aloud; i, l, o and u are left out as look-alikes.
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

/** 80 random bits. */
export function newId(): string {
  return Array.from({ length: 16 }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join("");
}

/** 192 random bits, in hex so that no chat client takes a part of it for markup. The prefix says what it opens. */
export function newSecret(prefix: string): string {
  return `${prefix}${randomBytes(24).toString("hex")}`;
}

/** What is stored in a secret's place. With that many random bits, a slow hash would add nothing. */
export function hashOfSecret(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
