import { expect, type Locator } from "@playwright/test";

/** A sortable table, of which only the rows in sight may be drawn. */
export class Table {
  readonly frame: Locator;
  readonly table: Locator;
  readonly rows: Locator;

  constructor(within: Locator, label: string) {
    this.frame = within.getByRole("group", { name: label, exact: true });
    this.table = this.frame.getByRole("table");
    this.rows = this.frame.locator("tbody tr[aria-rowindex]");
  }

  /** By its place in the whole list, from 1. */
  row(number: number): Locator {
    return this.frame.locator(`tr[aria-rowindex="${number + 1}"]`);
  }

  /** The drawn cells of a column, from 1. */
  column(number: number): Locator {
    return this.rows.locator(`td:nth-child(${number})`);
  }

  header(name: string): Locator {
    return this.frame.getByRole("columnheader", { name, exact: true });
  }

  /** Presses a heading once, by keyboard, and waits for the order that this gives. */
  async sort(name: string, order: "ascending" | "descending" | null): Promise<void> {
    const button = this.header(name).getByRole("button");
    await expect(button).toBeEnabled();
    await button.press("Enter");
    if (order) await expect(this.header(name)).toHaveAttribute("aria-sort", order);
    await expect(this.frame.locator("[aria-sort]")).toHaveCount(order ? 1 : 0);
    await expect(this.table).toHaveAttribute("aria-busy", "false");
    await expect(button).toBeFocused();
  }

  async goToEnd(): Promise<void> {
    await expect(this.frame.getByRole("button").first()).toBeEnabled();
    await this.frame.scrollIntoViewIfNeeded();
    await this.frame.press("End");
  }
}
