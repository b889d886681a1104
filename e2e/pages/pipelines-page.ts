import type { Locator, Page } from "@playwright/test";

export class PipelinesPage {
  constructor(private readonly page: Page) {}

  async open(): Promise<void> {
    await this.page.goto("/");
  }

  get rows(): Locator {
    return this.page.getByRole("table", { name: "Pipelines" }).locator("tbody tr");
  }

  link(pipeline: string): Locator {
    return this.page.getByRole("link", { name: pipeline, exact: true });
  }

  /** A pipeline that is not in the config has a list item in place of a row. */
  row(pipeline: string): Locator {
    return this.rows.or(this.page.getByRole("listitem")).filter({ has: this.link(pipeline) });
  }

  async investigate(pipeline: string): Promise<void> {
    await this.link(pipeline).click();
  }
}
