import { expect, test } from "vitest";
import { basePathOf, within } from "./base-path";

test.each([
  ["/s/abc", "/", "/s/abc"],
  ["/s/abc", "/?view=plan", "/s/abc?view=plan"],
  ["/s/abc/runs/1", "/runs/1?view=ids#views", "/s/abc/runs/1?view=ids#views"],
  ["/s/abc/runs/1", "/api/v1/runs/1", "/s/abc/api/v1/runs/1"],
  ["/s/abc", "/s/abc?view=plan", "/s/abc?view=plan"],
  ["/s/abc", "/s/abc/runs/1", "/s/abc/runs/1"],
  ["/s/abc", "?stage=insert", "?stage=insert"],
  ["/sign-in", "/runs/1", "/runs/1"],
  ["/pipelines/s/abc", "/", "/"],
])("on %s, %s leads to %s", (page, href, expected) => {
  expect(within(basePathOf(page), href)).toBe(expected);
});
