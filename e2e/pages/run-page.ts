import { text } from "node:stream/consumers";
import { expect, type Locator, type Page } from "@playwright/test";
import { Table } from "./table";

export const RUN_TIMEOUT_MS = 120_000;

export class RunPage {
  readonly verdict: Locator;
  /** Stands in for the verdict while there is none. */
  readonly status: Locator;
  readonly accounting: Locator;
  readonly findings: Locator;
  readonly selectedStage: Locator;
  readonly selectedTab: Locator;
  readonly evidence: Locator;
  readonly sql: Locator;
  readonly rawRows: Locator;
  readonly offsetMap: Locator;
  readonly selectedRange: Locator;
  readonly records: Locator;
  readonly chart: Locator;
  readonly runAgain: Locator;
  readonly views: Locator;
  readonly plan: Locator;
  readonly steps: Locator;
  readonly deadLetters: Locator;
  readonly tracedIds: Locator;
  readonly journeys: Table;
  private readonly chain: Locator;

  constructor(private readonly page: Page) {
    this.verdict = page.getByRole("region", { name: "Verdict" });
    this.status = page.getByRole("region", { name: "Run status" });
    this.accounting = this.verdict.getByRole("list", { name: "Accounting" });
    this.chain = page.getByRole("list", { name: "Stages" });
    this.findings = page.getByRole("list", { name: "Findings" });
    this.selectedStage = this.chain.locator("[aria-current]");
    this.selectedTab = page.getByRole("tab", { selected: true });
    this.evidence = page.getByRole("tabpanel");
    this.sql = this.evidence.getByRole("group", { name: "SQL" });
    this.rawRows = new Table(this.evidence, "Raw rows").rows;
    this.offsetMap = page.getByRole("region", { name: "Offset map" });
    this.selectedRange = page.getByRole("region", { name: "Selected range" });
    this.records = this.selectedRange.locator("tbody tr");
    this.chart = page.getByRole("region", { name: "Records over time" }).getByRole("application");
    this.runAgain = page.getByRole("button", { name: "Run again" });
    this.views = page.getByRole("navigation", { name: "Views" });
    this.plan = page.getByRole("region", { name: "Recovery plan" });
    this.steps = this.plan.getByRole("list", { name: "Steps" }).getByRole("listitem");
    this.deadLetters = page.getByRole("region", { name: "Dead letters" });
    this.tracedIds = page.getByRole("region", { name: "Traced ids" });
    this.journeys = new Table(this.tracedIds, "Journeys");
  }

  get id(): string {
    return new URL(this.page.url()).pathname.replace("/runs/", "");
  }

  async open(id: string, query = ""): Promise<void> {
    await this.page.goto(`/runs/${id}${query}`);
    await this.untilFinished();
  }

  /** The chart is the last thing to appear, and only the browser draws it. */
  async untilFinished(): Promise<void> {
    await expect(this.verdict).toBeVisible({ timeout: RUN_TIMEOUT_MS });
    await expect(this.chart).toBeVisible();
  }

  stage(name: string): Locator {
    return this.chain.getByRole("listitem").filter({ hasText: new RegExp(`^${name}`) });
  }

  range(partition: number, firstOffset: string): Locator {
    const name = new RegExp(`^Partition ${partition}, offsets? ${firstOffset}\\b`);
    return this.offsetMap.getByRole("button", { name });
  }

  async openTab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name }).first().click();
  }

  async openView(name: string): Promise<void> {
    await this.views.getByRole("link", { name }).click();
    await expect(this.views.locator("[aria-current]")).toContainText(name);
  }

  async download(link: string): Promise<{ name: string; content: string }> {
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.page.getByRole("link", { name: link }).click(),
    ]);
    return { name: download.suggestedFilename(), content: await text(await download.createReadStream()) };
  }

  copyEvidence(): Promise<string> {
    return this.copyFrom(this.evidence);
  }

  async copyFrom(part: Locator): Promise<string> {
    await part.getByRole("button", { name: "Copy" }).click();
    await expect(part.getByRole("button", { name: "Copied" })).toBeVisible();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  text(): Promise<string> {
    return this.page.getByRole("main").innerText();
  }
}
