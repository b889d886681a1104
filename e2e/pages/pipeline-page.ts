import type { Locator, Page } from "@playwright/test";
import type { Window } from "@/lib/model/time";

export class PipelinePage {
  readonly form: Locator;
  readonly startButton: Locator;
  readonly pastRuns: Locator;
  readonly review: Locator;
  readonly risks: Locator;
  readonly clearChecks: Locator;

  constructor(private readonly page: Page) {
    this.form = page.getByRole("region", { name: "New run" });
    this.startButton = this.form.getByRole("button", { name: "Start run" });
    this.pastRuns = page.getByRole("region", { name: "Past runs" });
    this.review = page.getByRole("region", { name: "Risk review" });
    this.risks = this.review.getByRole("list", { name: "Risks and unknowns" }).getByRole("listitem");
    this.clearChecks = this.review.getByRole("list", { name: "Clear checks" }).getByRole("listitem");
  }

  async open(pipeline: string): Promise<void> {
    await this.page.goto(`/pipelines/${pipeline}`);
  }

  field(label: string): Locator {
    return this.form.getByLabel(label, { exact: true });
  }

  async choose(option: string): Promise<void> {
    await this.form.getByRole("radio", { name: option }).check();
  }

  async enterWindow({ from, to }: Window): Promise<void> {
    await this.choose("Custom");
    await this.field("From").fill(from);
    await this.field("To").fill(to);
  }

  async uploadIds(name: string, content: string | Buffer): Promise<void> {
    await this.choose("Upload ids");
    await this.field("File of ids").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
  }

  async start(): Promise<void> {
    await this.startButton.click();
    await this.page.waitForURL(/\/runs\//);
  }
}
