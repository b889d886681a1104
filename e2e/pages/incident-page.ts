import { expect, type Locator, type Page } from "@playwright/test";

export class IncidentPage {
  readonly title: Locator;
  readonly standing: Locator;
  readonly runAgain: Locator;
  readonly details: Locator;
  readonly timeline: Locator;
  readonly noteForm: Locator;
  readonly note: Locator;
  readonly runs: Locator;
  readonly comparison: Locator;
  /** What managers get in place of all the above. */
  readonly briefing: Locator;

  constructor(private readonly page: Page) {
    this.title = page.getByRole("heading", { level: 1 });
    this.standing = page.getByRole("region", { name: "Where it stands" });
    this.runAgain = this.standing.getByRole("button", { name: "Run again" });
    this.details = page.getByRole("region", { name: "Details" });
    this.timeline = page.getByRole("region", { name: "Timeline" }).getByRole("listitem");
    this.noteForm = page.getByRole("form", { name: "New note" });
    this.note = this.noteForm.getByRole("textbox", { name: "Note" });
    this.runs = page.getByRole("region", { name: "Runs" }).getByRole("listitem");
    this.comparison = page.getByRole("region", { name: "Before and after" });
    this.briefing = page.getByRole("article", { name: "Briefing" });
  }

  async open(id: string): Promise<void> {
    await this.page.goto(`/incidents/${id}`);
  }

  /** From the page of a run. */
  async openNew(title: string): Promise<void> {
    await this.page.getByRole("button", { name: "Open incident" }).click();
    const dialog = this.page.getByRole("dialog");
    await dialog.getByLabel("Title").fill(title);
    await dialog.getByRole("button", { name: "Open incident" }).click();
    await expect(this.standing).toBeVisible();
  }

  async edit({
    Status,
    ...texts
  }: Partial<Record<"Title" | "Status" | "Owner" | "Next update", string>>): Promise<void> {
    await this.details.getByRole("button", { name: "Edit" }).click();
    if (Status) await this.details.getByRole("radio", { name: Status }).check();
    for (const [name, text] of Object.entries(texts)) await this.details.getByRole("textbox", { name }).fill(text);
    await this.details.getByRole("button", { name: "Save" }).click();
    await expect(this.details.getByRole("button", { name: "Edit" })).toBeFocused();
  }

  async addNote(text: string, audience?: "Everyone"): Promise<void> {
    await this.note.fill(text);
    if (audience) await this.noteForm.getByRole("radio", { name: audience }).check();
    await this.note.press("Control+Enter");
    await expect(this.note).toHaveValue("");
  }

  entry(text: string): Locator {
    return this.timeline.filter({ hasText: text });
  }

  /** Each count of before and after, by its label. */
  async counts(): Promise<Record<string, number>> {
    const labels = await this.comparison.getByRole("term").allInnerTexts();
    const counts = await this.comparison.getByRole("definition").allInnerTexts();
    return Object.fromEntries(labels.map((label, index) => [label, Number(counts[index])]));
  }
}

/** Clicks a button that asks first, and confirms. */
export async function confirm(row: Locator, name: string): Promise<void> {
  await row.getByRole("button", { name }).click();
  await row.getByRole("button", { name, exact: true }).click();
}
