import { expect, test } from "vitest";
import { joinBlocks, paragraph, styleFor } from "./layout";

const style = styleFor({ columns: 40 }, {});
const printed = (text: string, indent = 0) =>
  joinBlocks(style, [paragraph(text, indent)])
    .trimEnd()
    .split("\n");

test("a long command to run gets one line of its own, so that it can be pasted", () => {
  const command = "kafka-acls.sh --add --allow-principal 'User:two  spaces' --operation Read --topic orders";
  expect(printed(`Next: Run \`${command}\`. Then run again.`, 2)).toEqual([
    "  Next: Run",
    `    ${command}`,
    "  Then run again.",
  ]);
});

test("a short command stays in its sentence, and a long one cannot redraw the screen", () => {
  expect(printed("Run `rowtrace doctor`.")).toEqual(["Run `rowtrace doctor`."]);
  expect(printed(`Run \`${"x".repeat(40)}\n\x1b[2J\`.`)).toEqual(["Run", `  ${"x".repeat(40)} \\u001b[2J`]);
});
