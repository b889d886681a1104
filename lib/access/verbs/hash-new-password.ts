import { decodeText, UNDECODABLE } from "@/lib/input/text";
import { ServiceError } from "@/lib/service/errors";
import { hashPassword } from "../password";

const LEAST_CHARACTERS = 8;
export const MOST_PASSWORD_CHARACTERS = 1000;

/** The value for an account's `passwordHash`. It refuses what could not be typed at sign-in. */
export async function hashNewPassword(given: string | Uint8Array): Promise<string> {
  const password = typeof given === "string" ? given : decodeText(given)?.replace(/[\r\n]+$/, "");
  if (password === undefined || password.includes(UNDECODABLE)) {
    throw new ServiceError("invalid", "The password is not UTF-8 text. Run this in a terminal, and type it.");
  }
  if (/\p{Cc}/u.test(password)) {
    throw new ServiceError("invalid", "A password is one line, with no tabs or other control characters.");
  }
  if (password.length < LEAST_CHARACTERS || password.length > MOST_PASSWORD_CHARACTERS) {
    throw new ServiceError(
      "invalid",
      `A password takes ${LEAST_CHARACTERS} to ${MOST_PASSWORD_CHARACTERS} characters.`,
    );
  }
  return hashPassword(password);
}
