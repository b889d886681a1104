import { expect, type Locator, type Page } from "@playwright/test";

export class ShareDialog {
  readonly dialog: Locator;
  readonly links: Locator;

  constructor(private readonly page: Page) {
    this.dialog = page.getByRole("dialog", { name: "Share this" });
    this.links = this.dialog.getByRole("list", { name: "Links" }).getByRole("listitem");
  }

  async open(): Promise<void> {
    await this.page.getByRole("button", { name: "Share" }).click();
  }

  async close(): Promise<void> {
    await this.dialog.getByRole("button", { name: "Close" }).click();
  }

  /** Opens the dialog, makes a link, and gives what Copy put on the clipboard. */
  async create(audience: "Manager" | "Engineer", label = ""): Promise<string> {
    await this.open();
    await this.dialog.getByRole("radio", { name: new RegExp(`^${audience}`) }).check();
    await this.dialog.getByLabel("Label").fill(label);
    await this.dialog.getByRole("button", { name: "Create link" }).click();
    await this.dialog.getByRole("button", { name: "Copy" }).click();
    await expect(this.dialog.getByRole("button", { name: "Copied" })).toBeVisible();
    await this.close();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}
