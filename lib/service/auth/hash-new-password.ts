import { hashPassword } from "@/lib/auth/password";
import { ServiceError } from "../errors";

const LEAST_CHARACTERS = 8;
export const MOST_PASSWORD_CHARACTERS = 1000;

/** The value for an account's `passwordHash`. It refuses what could not be typed at sign-in. */
export async function hashNewPassword(password: string): Promise<string> {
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
