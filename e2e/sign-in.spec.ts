import type { APIRequestContext, Page } from "@playwright/test";
import { newShareSchema } from "@/lib/model/share";
import { newTokenSchema } from "@/lib/model/sign-in";
import { ACCOUNTS, signIn, submitSignIn } from "./support/accounts";
import { Rowtrace } from "./support/rowtrace";
import { CONFIG, expect, test } from "./support/signed-in-test";

const ME = "/api/v1/me";
const bearer = (secret: string) => ({ headers: { authorization: `Bearer ${secret}` } });
const alertOf = (page: Page) => page.getByRole("main").getByRole("alert");

async function shareRun(request: APIRequestContext, audience: string) {
  const { runs } = (await (await request.get("/api/v1/runs")).json()) as { runs: { id: string }[] };
  const made = await request.post(`/api/v1/runs/${runs[0]?.id}/shares`, { data: { audience } });
  return newShareSchema.parse(await made.json());
}

test("a stranger signs in, comes back to the page they asked for, and signs out for good", async ({
  page,
  request,
  guarded,
}) => {
  const refused = await request.get(ME);
  expect([refused.status(), refused.headers()["www-authenticate"]]).toEqual([401, 'Bearer realm="Rowtrace"']);

  await page.goto("/audit?action=sign-in");
  await submitSignIn(page, { name: "oncall", password: "not the password" });
  await expect(alertOf(page)).toHaveText("The name or the password is wrong.");
  await expect(page.getByLabel("Name")).toHaveValue("oncall");
  await expect(page.getByLabel("Password")).toBeFocused();
  await submitSignIn(page, ACCOUNTS.investigator);
  await expect(page).toHaveURL("/audit?action=sign-in");

  const cookie = (await page.context().cookies()).find(({ name }) => name === "rowtrace-session");
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: "Lax", secure: false });
  const copy = { headers: { cookie: `rowtrace-session=${cookie?.value}` } };
  await page.goto("about:blank");
  await guarded.stop();
  await guarded.start();
  await page.goto("/");
  expect(await (await request.get(ME, copy)).json()).toEqual({ kind: "account", name: "oncall", role: "investigator" });

  await page.getByRole("button", { name: "Account: oncall" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "You are signed out" })).toBeVisible();
  expect((await request.get(ME, copy)).status()).toBe(401);
});

test("next leads only to this site, and a viewer is told what their role cannot see", async ({ page }) => {
  await page.goto("/sign-in?next=//127.0.0.1:1/elsewhere");
  await submitSignIn(page, ACCOUNTS.viewer);
  await expect(page).toHaveURL("/");
  for (const path of ["/tokens", "/audit"]) {
    expect((await page.goto(path))?.status()).toBe(403);
    await expect(page.getByRole("heading", { name: "Your role cannot see this" })).toBeVisible();
  }
});

test("the limit on attempts holds under parallel requests and through a restart", async ({ request, guarded }) => {
  const guess = async () => (await request.post("/auth/sign-in", { data: { name: "nobody", password: "a" } })).status();
  const statuses = await Promise.all(Array.from({ length: 8 }, guess));
  expect(statuses.toSorted()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
  await guarded.stop();
  await guarded.start();
  expect(await guess()).toBe(429);
});

test("another site can neither sign someone in nor out, nor make a token", async ({ request }) => {
  await signIn(request, "investigator");
  const posts = {
    "/auth/sign-in": ACCOUNTS.viewer,
    "/auth/sign-out": {},
    "/auth/oidc": {},
    "/api/v1/tokens": { label: "forged", role: "viewer" },
  };
  const foreign: Record<string, string>[] = [{ origin: "https://other.example" }, { "sec-fetch-site": "same-site" }];
  for (const [path, data] of Object.entries(posts)) {
    for (const headers of foreign) expect((await request.post(path, { headers, data })).status()).toBe(403);
  }
  await request.get("/sign-out");
  expect((await request.get("/auth/sign-out")).status()).toBe(405);
  expect(await (await request.get(ME)).json()).toMatchObject({ name: "oncall" });
});

test("a token is shown once, works until it is revoked, and is in the audit log", async ({ page, request }) => {
  const label = "<b>nightly</b> check";
  await signIn(page, "investigator");
  await page.goto("/");
  await page.getByRole("button", { name: "Account: oncall" }).click();
  await page.getByRole("link", { name: "API tokens" }).click();
  await page.getByRole("button", { name: "New token" }).click();
  await page.getByRole("button", { name: "Make token" }).click();
  await expect(page.getByLabel("Label")).toHaveAccessibleDescription(/Give a label/);
  await page.getByLabel("Label").fill(label);
  await page.getByLabel("Role").selectOption("investigator");
  await page.getByRole("button", { name: "Make token" }).click();
  const secret = await page.getByRole("group", { name: "Token", exact: true }).innerText();
  await page.getByRole("button", { name: "Done" }).click();
  await page.getByRole("button", { name: "New token" }).click();
  await expect(page.getByLabel("Label")).toHaveValue("");

  expect(await (await request.get(ME, bearer(secret))).json()).toMatchObject({ kind: "token", role: "investigator" });
  const heir = await request.post("/api/v1/tokens", { ...bearer(secret), data: { label: "heir", role: "viewer" } });
  expect(heir.status()).toBe(403);
  expect(await (await page.reload())?.text()).not.toContain(secret);

  await page.getByRole("button", { name: `Revoke ${label}` }).click();
  await page.getByRole("button", { name: "Revoke token" }).click();
  await expect(page.getByRole("listitem").filter({ hasText: label })).toContainText("Revoked");
  // A dead token is not made good by a cookie that comes with it.
  expect((await page.request.get(ME, bearer(secret))).status()).toBe(401);

  await page.goto("/audit");
  await page.getByLabel("Action").selectOption("token.revoke");
  await page.getByRole("button", { name: "Filter" }).click();
  await expect(page.getByRole("list", { name: "Entries" }).getByRole("listitem")).toHaveText([
    /oncall.*<b>nightly<\/b>/,
  ]);
});

test("the audit log is paged within its filter", async ({ page }) => {
  await signIn(page, "investigator");
  for (let index = 0; index < 51; index++) {
    await page.request.post("/api/v1/tokens", { data: { label: `script ${index}`, role: "viewer" } });
  }
  const entries = page.getByRole("list", { name: "Entries" }).getByRole("listitem");
  await page.goto("/audit?action=token.create");
  await expect(entries).toHaveCount(50);
  await page.getByRole("link", { name: "Older" }).click();
  await expect(entries.first()).toContainText('"script 0"');
  await expect(entries.filter({ hasNotText: "Made an API token" })).toHaveCount(0);
  await page.getByRole("link", { name: "Newest" }).click();
  await expect(entries.first()).toContainText('"script 50"');
});

test("the command line makes, lists and revokes a running server's tokens", async ({ request, guarded }) => {
  const made = await guarded.command("token", "create", "--label", "cron", "--expires-in", "1d", "--json");
  const { id, secret } = newTokenSchema.parse(JSON.parse(made.stdout));
  expect(await (await request.get(ME, bearer(secret))).json()).toMatchObject({ role: "viewer" });
  expect((await guarded.command("token", "list")).stdout).toMatch(new RegExp(`${id} +active +viewer +\\S+Z +\\S+Z`));
  expect((await guarded.command("token", "revoke", id)).exitCode).toBe(0);
  expect((await request.get(ME, bearer(secret))).status()).toBe(401);
  expect((await guarded.command("token", "revoke", "unknown")).exitCode).toBe(2);
});

test("under /s/ a request is the link and nothing more, and the secret is never printed", async ({
  request,
  guarded,
}) => {
  await signIn(request, "investigator");
  const [manager, engineer] = [await shareRun(request, "manager"), await shareRun(request, "engineer")];
  const run = `/api/v1/runs/${manager.subject.id}`;
  const status = async (path: string, headers = {}) => (await request.get(path, { headers })).status();

  expect(await status(`${manager.path}${run}/briefing`)).toBe(200);
  expect(await status(`${engineer.path}${run}/journeys?limit=0`)).toBe(400);
  expect(await status(`${engineer.path}${run}`)).toBe(200);
  expect(await status(`${manager.path}${run}`)).toBe(403);
  expect(await status(`${manager.path.replace("/s/", "/S/")}${run}`)).toBe(403);
  expect(await status(`${manager.path}${run}`, { "x-rowtrace-link": engineer.path.slice(3) })).toBe(403);
  expect(await status(ME, { "x-rowtrace-link": engineer.path.slice(3) })).toBe(200);
  expect((await request.delete(`${engineer.path}/api/v1/shares/${manager.id}`)).status()).toBe(403);
  expect(await status(`/s/unknown${run}`)).toBe(404);

  for (const path of ["", `${run}/briefing`, "/nothing", "/runs/%E0%A4", "/api/v1/runs/%E0%A4", "%E0%A4"]) {
    const headers = (await request.get(manager.path + path)).headers();
    expect(headers, path).toMatchObject({
      "referrer-policy": "no-referrer",
      "x-robots-tag": "noindex, nofollow, noarchive",
      "cache-control": expect.stringContaining("no-store"),
    });
  }
  await request.get(manager.path, { headers: { rsc: "1", "next-router-state-tree": manager.path } });
  await request.post(manager.path, { headers: { "next-action": manager.path.slice(3) } });
  expect(await (await request.get("/robots.txt")).text()).toContain("Allow: /s/");
  await guarded.stop();
  expect(guarded.output).not.toContain(manager.path.slice(6));
  await guarded.start();
});

test("every kind of page runs under a policy that lets no injected script run", async ({ page, errors }) => {
  await page.goto("/sign-in");
  await submitSignIn(page, ACCOUNTS.investigator);
  await expect(page).toHaveURL("/");
  const { path, subject } = await shareRun(page.request, "engineer");
  const pages = ["/", "/incidents", "/shares", "/tokens", "/audit", "/nothing", `/runs/${subject.id}`, path, "/s/dead"];
  const policies = new Set<string | undefined>();
  for (const address of pages) {
    const policy = (await page.goto(address))?.headers()["content-security-policy"];
    expect(policy, address).toMatch(/script-src 'nonce-[^']+' 'strict-dynamic';/);
    policies.add(policy);
    // Buttons are disabled until the scripts have run.
    await expect(page.getByRole("banner").locator("button:disabled")).toHaveCount(0);
    expect(errors, address).toEqual([]);
  }
  expect(policies.size).toBe(pages.length);

  await page.evaluate(() => {
    document.body.insertAdjacentHTML("beforeend", `<img src="data:," onerror="document.title = 'injected'">`);
  });
  await expect.poll(() => errors.join()).toContain("script-src-attr");
  expect(await page.title()).not.toBe("injected");
  await page.close();
  errors.length = 0;
});

test("behind a proxy that ends TLS, hosts, origins and cookies go by the public address", async ({ request }) => {
  const publicUrl = "https://rowtrace.example";
  const rowtrace = new Rowtrace(null);
  const { stdout: passwordHash } = await rowtrace.pipe(`${ACCOUNTS.investigator.password}\n`, "hash-password");
  const accounts = { oncall: { role: "investigator", passwordHash } };
  rowtrace.configure({ ...CONFIG, server: { publicUrl }, signIn: { accounts } });
  try {
    await rowtrace.start();
    // Some proxies pass the Host on, and some put the upstream's in its place.
    for (const host of ["rowtrace.example", "rowtrace.example:443", new URL(rowtrace.url).host]) {
      const send = (path: string, headers: Record<string, string>, data?: object) =>
        request.fetch(rowtrace.url + path, {
          method: data ? "POST" : "GET",
          headers: { host, "x-forwarded-proto": "https", cookie: "a=b", ...headers },
          data,
          maxRedirects: 0,
        });
      expect((await send("/tokens", {})).headers().location).toBe("/sign-in?next=%2Ftokens");
      expect((await send("/tokens", { host: "other.example" })).status()).toBe(403);
      expect((await send("/auth/sign-in", { origin: "http://rowtrace.example" }, ACCOUNTS.investigator)).status()).toBe(
        403,
      );

      const cookies = (await send("/auth/sign-in", { origin: publicUrl }, ACCOUNTS.investigator)).headers()[
        "set-cookie"
      ];
      const cookie = /(__Host-rowtrace-session=[^;]+);.*Secure/.exec(cookies ?? "")?.[1] ?? "";
      expect(await (await send("/tokens", { cookie })).text()).toContain(publicUrl);
      expect(await send(`/s/dead${ME}`, { cookie }).then((answer) => answer.json())).toMatchObject({
        error: { code: "not-found" },
      });
      expect((await send("/auth/sign-out", { cookie, origin: publicUrl }, {})).headers().location).toBe("/sign-out");
    }

    await rowtrace.stop();
    rowtrace.configure({ connections: {}, pipelines: {}, server: { publicUrl } });
    await rowtrace.start();
    expect((await request.get(rowtrace.url, { headers: { host: "rowtrace.example" } })).status()).toBe(403);
    // An address for documentation, which no machine has, so that a broken check still listens nowhere.
    expect(await rowtrace.pipe("", "serve", "--host", "192.0.2.1")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("rowtrace hash-password"),
    });
  } finally {
    await rowtrace.remove();
  }
});
