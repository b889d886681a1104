import type { Page } from "@playwright/test";

/** Collects script errors and breaches of the content security policy, also those that a script catches. */
export async function watchErrors(page: Page): Promise<string[]> {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    // Browsers log every refusal, and tests of sign-in provoke those.
    if (message.type() === "error" && !/status of (40[0134]|429|503)/.test(message.text())) errors.push(message.text());
  });
  await page.addInitScript(() => {
    document.addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) => {
      console.error(`The policy's ${violatedDirective} blocked ${blockedURI}`);
    });
  });
  return errors;
}
