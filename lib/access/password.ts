import { randomBytes, scrypt, timingSafeEqual, type ScryptOptions } from "node:crypto";
import { promisify } from "node:util";
import { PASSWORD_HASH } from "@/lib/model/sign-in";

// 32 MiB a hash. Only this cost is accepted, so every account takes equally long to check.
const COST = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 1024 * 1024 };
const PREFIX = "scrypt.15.8.3";

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  return `${PREFIX}.${salt.toString("hex")}.${(await derive(password, salt)).toString("hex")}`;
}

/** With no hash it does the same work and says no, so the time taken does not tell whether an account exists. */
export async function verifyPassword(password: string, hash: string | undefined): Promise<boolean> {
  const [, salt = "", key] = PASSWORD_HASH.exec(hash ?? "") ?? [];
  const derived = await derive(password, Buffer.from(salt, "hex"));
  return key !== undefined && timingSafeEqual(derived, Buffer.from(key, "hex"));
}

// Keyboards differ in whether é is one character or two.
const derive = (password: string, salt: Buffer): Promise<Buffer> =>
  promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt)(password.normalize("NFKC"), salt, 32, COST);
