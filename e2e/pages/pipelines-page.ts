import type { Locator, Page } from "@playwright/test";

export class PipelinesPage {
  constructor(private readonly page: Page) {}

  async open(): Promise<void> {
    await this.page.goto("/");
  }

  row(pipeline: string): Locator {
    const heading = this.page.getByRole("heading", { name: pipeline, exact: true });
    return this.page.getByRole("listitem").filter({ has: heading });
  }

  async investigate(pipeline: string): Promise<void> {
    await this.row(pipeline).getByRole("link", { name: "Investigate" }).click();
  }
}
