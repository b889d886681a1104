import { expect, type APIRequestContext, type Page } from "@playwright/test";
import { hashPassword } from "@/lib/access/password";
import type { Role } from "@/lib/model/actor";

export const ACCOUNTS: Record<Role, { name: string; password: string }> = {
  investigator: { name: "oncall", password: "night-shift-PASSWORD-7c41" },
  viewer: { name: "manager", password: "morning-review-PASSWORD-9e02" },
};

/** The value of a config's `signIn`. */
export const SIGN_IN = {
  accounts: {
    oncall: { role: "investigator", passwordHash: await hashPassword(ACCOUNTS.investigator.password) },
    manager: { role: "viewer", passwordHash: await hashPassword(ACCOUNTS.viewer.password) },
  },
};

/** Gives a page's browser context, or a request context, a session. `url` is the server's, if it is not the baseURL. */
export async function signIn(client: Page | APIRequestContext, role: Role, url = ""): Promise<void> {
  const request = "request" in client ? client.request : client;
  await expect(await request.post(`${url}/auth/sign-in`, { data: ACCOUNTS[role] })).toBeOK();
}

/** Fills in and sends the form of the sign-in page, which must be open. */
export async function submitSignIn(page: Page, { name, password }: { name: string; password: string }): Promise<void> {
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
}
