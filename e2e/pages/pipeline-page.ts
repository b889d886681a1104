import type { Locator, Page } from "@playwright/test";
import type { Window } from "@/lib/model/time";

export class PipelinePage {
  readonly form: Locator;
  readonly startButton: Locator;
  readonly pastRuns: Locator;

  constructor(private readonly page: Page) {
    this.form = page.getByRole("region", { name: "New run" });
    this.startButton = this.form.getByRole("button", { name: "Start run" });
    this.pastRuns = page.getByRole("region", { name: "Past runs" });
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

  async uploadIds(name: string, content: string): Promise<void> {
    await this.choose("Upload ids");
    await this.field("File of ids").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
  }

  async start(): Promise<void> {
    await this.startButton.click();
    await this.page.waitForURL(/\/runs\//);
  }
}
