import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "@/lib/input/errors";
import { readPem } from "./pem";
import { parseStoreUrl } from "./store-schema";
import { expandVariables } from "./variables";

const SEEDED = { seed: 1, numRuns: 300 };

const madeOf = (...pieces: string[]): fc.Arbitrary<string> =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));
const word = fc.string({ unit: "grapheme", minLength: 1 });

test("what a variable holds arrives as it is, and is never read again", () => {
  const value = madeOf("${", "OTHER", "}", "$&", "$$", "$1", ":-", "file:", "\n");
  const property = fc.property(value, madeOf("a", "}", " ", "{"), (VALUE, around) => {
    const problems: string[] = [];
    const surroundings = { env: { VALUE, OTHER: "other" }, folder: "." };
    const filled = expandVariables(`${around}\${VALUE}$\${VALUE}`, surroundings, (one) => problems.push(one));
    expect([filled, problems]).toEqual([`${around}${VALUE}\${VALUE}`, []]);
  });
  fc.assert(property, SEEDED);
});

test("a store's address gives back any user, password and database", () => {
  const parts = fc.record({ username: word, password: word, database: word.map((name) => `db${name}`) });
  const property = fc.property(parts, (meant) => {
    const [username, password, database] = [meant.username, meant.password, meant.database].map(encodeURIComponent);
    const address = `postgres://${username ?? ""}:${password ?? ""}@[::1]:5433/${database ?? ""}`;
    expect(parseStoreUrl(address)).toEqual({ ...meant, host: "::1", port: 5433, tls: null });
  });
  fc.assert(property, SEEDED);
});

test("a password that was not encoded is read, or refused without being repeated", () => {
  const property = fc.property(madeOf("PLANTED", "@", "/", "#", "?", "%", ":", "[", "]", " ", "5"), (password) => {
    try {
      expect(parseStoreUrl(`postgres://me:${password}@db/shop`)).toMatchObject({ host: "db", database: "shop" });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      expect(error.message).not.toContain("PLANTED");
    }
  });
  fc.assert(property, SEEDED);
});

test("PEM reads the same however its lines were joined, and is refused wherever it is cut", () => {
  const bodies = fc.base64String({ minLength: 4, maxLength: 200, size: "max" });
  const property = fc.property(bodies, fc.constantFrom("\r\n", " ", "\\n", "\n  "), fc.nat(), (body, joint, cut) => {
    const lines = ["-----BEGIN CERTIFICATE-----", ...(body.match(/.{1,64}/g) ?? []), "-----END CERTIFICATE-----"];
    const given = lines.join(joint);
    expect(readPem(given)).toEqual([{ label: "CERTIFICATE", text: `${lines.join("\n")}\n` }]);
    const start = "-----BEGIN ".length;
    expect(() => readPem(given.slice(0, start + (cut % (given.length - start))))).toThrow(InputError);
  });
  fc.assert(property, SEEDED);
});
