import { z } from "zod";
import { ROLES } from "@/lib/model/actor";
import { distinct } from "@/lib/model/grouping";
import { accountKey, PASSWORD_HASH } from "@/lib/model/sign-in";
import { duration, expecting, httpUrl, orNull, refuse, secret, section, text, textList } from "./values";

const ACCOUNT = "oncall: { role: investigator, passwordHash: HASH }";
const MAKE_HASH = "Run `rowtrace hash-password`, and write what it prints as passwordHash.";
const ROLE_MAP = "roles: { investigator: [data-oncall], viewer: [managers] }";
const ISSUER = 'issuer: "https://id.example.com"';
const PUBLIC_URL = 'publicUrl: "https://rowtrace.example.com"';
const ACCOUNT_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+-]{0,99}$/u;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** A password is reported once, and not also as an unknown key and a missing hash. */
function refusePassword(value: unknown, ctx: z.RefinementCtx): unknown {
  if (typeof value === "object" && value !== null && "password" in value) {
    refuse(ctx, "password", `The config holds no passwords. ${MAKE_HASH}`);
  }
  return value;
}

const account = z.preprocess(
  refusePassword,
  section(ACCOUNT, {
    role: z.enum(ROLES, { error: expecting("investigator or viewer", "role: viewer") }),
    passwordHash: z
      .string(`This is missing. ${MAKE_HASH}`)
      .trim()
      .regex(PASSWORD_HASH, `This is not a whole hash of Rowtrace's. ${MAKE_HASH}`),
  }),
);
export type Account = z.output<typeof account> & { name: string };

const accounts = z
  .record(z.string(), account, { error: expecting("a set of named accounts", `accounts: { ${ACCOUNT} }`) })
  .superRefine((entries, ctx) => {
    const seen = new Set<string>();
    for (const name of Object.keys(entries)) {
      if (!ACCOUNT_NAME.test(name))
        refuse(ctx, name, "An account's name takes up to 100 letters, digits and . _ - + @");
      else if (seen.has(accountKey(name)))
        refuse(ctx, name, "Another account has this name, and case does not count. Rename one.");
      seen.add(accountKey(name));
    }
  });

// Kept as typed, since an issuer is compared whole, with any last slash.
const issuer = text(ISSUER).superRefine((typed, ctx) => {
  const parsed = httpUrl(ISSUER, "clientId and clientSecret").safeParse(typed);
  const url = parsed.success ? new URL(parsed.data) : null;
  if (!url) ctx.addIssue(parsed.error?.issues[0]?.message ?? `Write ${ISSUER}`);
  else if (url.protocol === "http:" && !LOOPBACK.test(url.hostname)) {
    ctx.addIssue(`Plain http is allowed only on loopback. Write ${ISSUER}`);
  } else if (url.pathname.includes("/.well-known/")) ctx.addIssue("Leave out /.well-known/ and what follows it.");
});

const oidc = section(`oidc: { ${ISSUER}, clientId: rowtrace, clientSecret: SECRET, ${ROLE_MAP} }`, {
  issuer,
  clientId: text("clientId: rowtrace"),
  /** Null for a public client, which has only PKCE. */
  clientSecret: orNull(secret.min(1, "This is empty. Give the secret, or remove the key for a public client.")),
  groupsClaim: text("groupsClaim: groups").default("groups"),
  scopes: textList("scopes: [openid, profile, email, groups]")
    .default(["profile", "email"])
    .transform((scopes) => distinct(["openid", ...scopes.flatMap((scope) => scope.split(/[\s,]+/))])),
  label: text("label: Okta").max(40, "This can be at most 40 characters: label: Okta").default("single sign-on"),
  roles: section(ROLE_MAP, {
    investigator: textList("investigator: [data-oncall]").default([]),
    viewer: textList("viewer: [managers]").default([]),
  }).refine(
    ({ investigator, viewer }) => investigator.length + viewer.length > 0,
    `This names no group, so nobody could sign in. Write ${ROLE_MAP}`,
  ),
});
export type OidcSettings = z.output<typeof oidc>;

export const signIn = section(`signIn: { accounts: { ${ACCOUNT} } }`, {
  accounts: accounts.default({}),
  oidc: oidc.optional(),
  sessionLength: duration("sessionLength: 12h")
    .refine((ms) => ms >= 60_000, "This must be at least 1m: sessionLength: 12h")
    .prefault("12h"),
})
  .refine((entry) => entry.oidc !== undefined || Object.keys(entry.accounts).length > 0, {
    error: "This gives nobody a way to sign in. Add accounts or oidc, as in docs/deployment.md.",
    when: ({ issues }) => issues.length === 0,
  })
  .transform((entry) => ({
    /** By `accountKey`. */
    accounts: new Map(Object.entries(entry.accounts).map(([name, rest]) => [accountKey(name), { name, ...rest }])),
    oidc: entry.oidc ?? null,
    sessionLengthMs: entry.sessionLength,
  }));
export type SignInSettings = z.output<typeof signIn>;

export const server = section(`server: { ${PUBLIC_URL} }`, {
  publicUrl: httpUrl(PUBLIC_URL, "under signIn")
    .refine(
      (url) => URL.parse(url)?.pathname === "/",
      `Rowtrace needs a host name of its own, with no path. Write ${PUBLIC_URL}`,
    )
    .optional(),
});
