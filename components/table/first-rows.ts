const SENT_WITH_PAGE = 200;
const MOST_LISTED = 8;

/** As much of a list as goes to the browser with the page. `useWholeList` fetches the rest. */
export interface FirstRows<Row> {
  rows: Row[];
  total: number;
}

export function firstRows<Row>(rows: Row[]): FirstRows<Row> {
  return { rows: rows.slice(0, SENT_WITH_PAGE), total: rows.length };
}

/** A few items read best as sentences. More than that take a table. */
export function fitsList(items: readonly unknown[]): boolean {
  return items.length <= MOST_LISTED;
}
