import { expect, test } from "vitest";
import { hashPassword } from "@/lib/access/password";
import { parseConfig } from "./load";

const HASH = await hashPassword("a long password");
const ACCOUNT = `{ role: viewer, passwordHash: ${HASH} }`;
const parse = (text: string) => parseConfig(`connections: {}\npipelines: {}\n${text}`, "f.yaml", { HASH });
const oidc = (issuer: string, roles = "{ viewer: managers }") =>
  `signIn: { oidc: { issuer: "${issuer}", clientId: rowtrace, roles: ${roles} } }`;

test("a hash reads the same bare, quoted and from a variable", () => {
  for (const written of [HASH, `"${HASH}"`, '"${HASH}"']) {
    const { signIn } = parse(`signIn: { accounts: { OnCall: { role: investigator, passwordHash: ${written} } } }`);
    expect(signIn).toEqual({
      accounts: new Map([["oncall", { name: "OnCall", role: "investigator", passwordHash: HASH }]]),
      oidc: null,
      sessionLengthMs: 12 * 3_600_000,
    });
  }
});

test("a provider needs only an issuer, a client and a group", () => {
  expect(parse(oidc("https://id.example/realm/")).signIn?.oidc).toEqual({
    issuer: "https://id.example/realm/",
    clientId: "rowtrace",
    clientSecret: null,
    groupsClaim: "groups",
    scopes: ["openid", "profile", "email"],
    label: "single sign-on",
    roles: { investigator: [], viewer: ["managers"] },
  });
});

test("the public address becomes an origin", () => {
  expect(parse('server: { publicUrl: "HTTPS://Rowtrace.example:443/" }').server?.publicUrl).toBe(
    "https://rowtrace.example",
  );
});

test.each([
  ["signIn:", "signIn: This has no value."],
  ["signIn: {}", "signIn: This gives nobody a way to sign in."],
  ["signIn: { accounts: {} }", "signIn: This gives nobody a way to sign in."],
  ["signIn: false", "signIn: This must be a set of keys"],
  [`signin: { accounts: { a: ${ACCOUNT} } }`, 'Did you mean "signIn"?'],
  [`signIn: { acounts: { a: ${ACCOUNT} } }`, 'Did you mean "accounts"?'],
  [
    "signIn: { accounts: { a: { role: viewer, password: hunter22 } } }",
    "a.password: The config holds no passwords. Run `rowtrace hash-password`",
  ],
  ["signIn: { accounts: { a: { role: viewer, passwordHash: hunter22 } } }", "a.passwordHash: This is not a whole hash"],
  [`signIn: { accounts: { a: { role: viewer, passwordHash: ${HASH.slice(0, -1)} } } }`, "not a whole hash"],
  [
    `signIn: { accounts: { a: { role: admin, passwordHash: ${HASH} } } }`,
    "a.role: This must be investigator or viewer",
  ],
  [`signIn: { accounts: { a: ${ACCOUNT}, A: ${ACCOUNT} } }`, "accounts.A: Another account has this name"],
  [`signIn: { accounts: { "a b": ${ACCOUNT} } }`, "An account's name takes"],
  [`signIn: { accounts: { a: ${ACCOUNT} }, sessionLength: 12 }`, "sessionLength: This must be a duration"],
  [oidc("http://id.example"), "issuer: Plain http is allowed only on loopback."],
  [oidc("http://127.0.0.1.example"), "issuer: Plain http is allowed only on loopback."],
  [oidc("id.example"), "issuer: This must be an address"],
  [oidc("https://id.example/.well-known/openid-configuration"), "Leave out /.well-known/"],
  [oidc("https://id.example", "{}"), "roles: This names no group"],
  ['server: { publicUrl: "https://a.example/rowtrace" }', "publicUrl: Rowtrace needs a host name of its own"],
  ["server: { publicUrl: a.example }", "publicUrl: This must be an address"],
])("%s is one mistake", (text, expected) => {
  expect(() => parse(text)).toThrow(expected);
  expect(() => parse(text)).toThrow(/^f\.yaml:3: (?!.*hunter22).*$/);
});
