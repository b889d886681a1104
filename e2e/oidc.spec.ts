import { expect, test as base, type Page } from "@playwright/test";
import { newTokenSchema } from "@/lib/model/sign-in";
import { ACCOUNTS, SIGN_IN, signIn, submitSignIn } from "./support/accounts";
import { CLIENT, OidcProvider } from "./support/oidc-provider";
import { watchErrors } from "./support/page-errors";
import { Rowtrace } from "./support/rowtrace";

function configFor({ issuer }: OidcProvider, change: object = {}): object {
  const roles = { investigator: ["data-oncall"], viewer: ["managers"] };
  const oidc = { issuer, ...CLIENT, label: "Company login", scopes: "profile groups", roles, ...change };
  return { connections: {}, pipelines: {}, signIn: { ...SIGN_IN, oidc } };
}

const test = base.extend<{ errors: string[] }, { provider: OidcProvider; rowtrace: Rowtrace }>({
  provider: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const provider = new OidcProvider();
      provider.groups.set("engineer", ["managers", "data-oncall"]).set("lead", ["managers"]).set("guest", ["sales"]);
      await provider.start();
      await use(provider);
      await provider.stop();
    },
    { scope: "worker" },
  ],
  rowtrace: [
    async ({ provider }, use) => {
      const rowtrace = new Rowtrace(configFor(provider));
      await rowtrace.start();
      provider.register(`${rowtrace.url}/auth/oidc/callback`, "userinfo");
      await use(rowtrace);
      await rowtrace.remove();
    },
    { scope: "worker" },
  ],
  baseURL: ({ rowtrace }, use) => use(rowtrace.url),
  errors: [
    async ({ page }, use) => {
      const errors = await watchErrors(page);
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

const alertOf = (page: Page) => page.getByRole("main").getByRole("alert");
const me = (page: Page) => page.request.get("/api/v1/me");

async function visitProvider(page: Page, path = "/"): Promise<void> {
  await page.context().clearCookies();
  await page.goto(path);
  await page.getByRole("button", { name: "Continue with Company login" }).click();
}

async function signInAs(page: Page, user: string, path = "/"): Promise<void> {
  await visitProvider(page, path);
  await page.getByLabel("User").fill(user);
  await page.getByRole("button", { name: "Allow" }).click();
  await page.waitForURL(({ hostname }) => hostname === "127.0.0.1");
}

for (const claimsIn of ["id-token", "userinfo"] as const) {
  test(`groups in the ${claimsIn} give the role, and sign-in ends at the page that was asked for`, async ({
    page,
    provider,
    rowtrace,
  }) => {
    provider.register(`${rowtrace.url}/auth/oidc/callback`, claimsIn);
    await signInAs(page, "engineer", "/audit?action=sign-in");
    await expect(page).toHaveURL("/audit?action=sign-in");
    await expect(page.getByRole("list", { name: "Entries" })).toContainText("engineer@example.com · single sign-on");
    expect(await (await me(page)).json()).toEqual({ kind: "oidc", name: "engineer@example.com", role: "investigator" });

    await signInAs(page, "lead");
    expect(await (await me(page)).json()).toMatchObject({ role: "viewer" });
  });
}

test("someone with no matching group is refused, and the audit log says why", async ({ page }) => {
  for (const user of ["guest", "stranger"]) {
    await signInAs(page, user);
    await expect(alertOf(page)).toContainText("you are in no group that has a role in Rowtrace");
    expect((await me(page)).status()).toBe(401);
  }
  await signIn(page, "investigator");
  await page.goto("/audit?action=sign-in.refused");
  await expect(page.getByRole("main")).toContainText("guest@example.com is in no group");
  await expect(page.getByRole("main")).toContainText('no "groups" claim for stranger@example.com');
});

test("a refusal at the provider comes back as a message", async ({ page }) => {
  await visitProvider(page);
  await page.getByRole("button", { name: "Deny" }).click();
  await expect(alertOf(page)).toContainText("The provider did not sign you in.");
});

test("the provider's answer works once, and only in the browser that asked", async ({ page, request }) => {
  const sentTo = (path: string) => page.waitForRequest((sent) => new URL(sent.url()).pathname === path);
  const [asked, answered] = [sentTo("/auth"), sentTo("/auth/oidc/callback")];
  await signInAs(page, "engineer");
  expect([...new URL((await asked).url()).searchParams.keys()]).toEqual(
    expect.arrayContaining(["state", "nonce", "code_challenge"]),
  );

  const answer = await answered;
  const ownCookie = { cookie: (await answer.allHeaders()).cookie ?? "" };
  expect(ownCookie.cookie).toContain("rowtrace-oidc=");
  await expect(await request.post("/auth/oidc", { data: {} })).toBeOK();
  for (const headers of [{}, ownCookie]) {
    const replay = await request.get(answer.url(), { headers, maxRedirects: 0 });
    expect(replay.headers().location).toContain("problem=stale");
    expect(replay.headers()["set-cookie"]).toBeUndefined();
  }
});

test("someone who has left their group loses their tokens at their next sign-in", async ({
  page,
  provider,
  request,
}) => {
  provider.groups.set("leaver", ["data-oncall"]);
  await signInAs(page, "leaver");
  const made = await page.request.post("/api/v1/tokens", { data: { label: "cron", role: "investigator" } });
  const headers = { authorization: `Bearer ${newTokenSchema.parse(await made.json()).secret}` };
  await expect(await request.get("/api/v1/me", { headers })).toBeOK();
  provider.groups.set("leaver", []);
  await signInAs(page, "leaver");
  expect((await request.get("/api/v1/me", { headers })).status()).toBe(401);
});

test("a provider that is down says so, leaves local accounts working, and is used again once it is up", async ({
  page,
  provider,
}) => {
  await provider.stop();
  await visitProvider(page, "/tokens");
  await expect(alertOf(page)).toContainText(/provider does not answer.*Local accounts still work/);
  await submitSignIn(page, ACCOUNTS.investigator);
  await expect(page).toHaveURL("/tokens");
  await provider.start();
  await signInAs(page, "lead");
  await expect(await me(page)).toBeOK();
});

test("a wrong client secret is explained in the server's output, without the secret", async ({
  page,
  provider,
  rowtrace,
}) => {
  await rowtrace.stop();
  rowtrace.configure(configFor(provider, { clientSecret: "wrong-SECRET-0a7e" }));
  await rowtrace.start();
  await signInAs(page, "engineer");
  await expect(alertOf(page)).toContainText("check signIn.oidc");
  await expect.poll(() => rowtrace.output).toContain("Check clientId and clientSecret.");
  expect(rowtrace.output).not.toContain("-SECRET-");
});
