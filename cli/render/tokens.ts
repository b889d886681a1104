import type { Token } from "@/lib/model/sign-in";
import { neutralise } from "./text";

const HEADINGS = ["ID", "STATUS", "ROLE", "EXPIRES", "LAST USED", "MADE BY", "LABEL"];

const minuteOf = (instant: string | null): string => (instant ? `${instant.slice(0, 16)}Z` : "never");

export function renderTokens(tokens: Token[]): string {
  if (tokens.length === 0) return "There are no tokens. Make one with: rowtrace token create --label TEXT";
  const rows = [
    HEADINGS,
    ...tokens.map(({ id, status, role, expiresAt, lastUsedAt, createdBy, label }) =>
      [id, status, role, minuteOf(expiresAt), minuteOf(lastUsedAt), createdBy, label].map(neutralise),
    ),
  ];
  const widths = HEADINGS.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}
