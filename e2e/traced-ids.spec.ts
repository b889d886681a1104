import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

const UNSENT = Array.from({ length: 60 }, (_, index) => String(9_007_199_254_740_993n + BigInt(index)));

test("ids uploaded as UTF-16 CSV each get a journey", async ({
  page,
  request,
  pipelinePage,
  runPage,
  incident,
  rowtrace,
}) => {
  const { lost, fates, names } = incident;
  const ids = [...fates.map(({ record }) => record.id), ...UNSENT];
  const present = fates.find(({ bucket }) => bucket === "present")?.record.id ?? "no present record";
  const buckets = page.getByRole("navigation", { name: "Buckets" });
  const { journeys } = runPage;
  const shown = journeys.column(1);

  await test.step("upload them as a spreadsheet saves them", async () => {
    const csv = `\uFEFFOrders sent\r\n\r\nShop;ID\r\n${ids.map((id) => `Köln;"${id}"\r\n`).join("")}`;
    await pipelinePage.open(PIPELINE);
    await pipelinePage.enterWindow(incident.window);
    await pipelinePage.uploadIds("orders.csv", Buffer.from(csv, "utf16le"));
    await pipelinePage.start();
    await runPage.untilFinished();
    await runPage.openView("Traced ids");
  });

  await test.step("trouble comes first", async () => {
    await expect(buckets.getByRole("link")).toHaveText(["All 71", "3 lost", "60 never produced", "8 present"]);
    await expect(shown).toHaveText([
      ...lost.ids,
      ...UNSENT,
      ...ids.filter((id) => !lost.ids.includes(id) && !UNSENT.includes(id)),
    ]);
    await expect(journeys.row(1).getByRole("cell")).toContainText([
      "lost",
      "Insert",
      `partition ${lost.partition}, offset ${lost.firstOffset}`,
      `${names.topic}-${lost.partition}-${lost.firstOffset}-${lost.lastOffset}`,
      "not seen",
      "not seen",
    ]);
  });

  await test.step("every column is in sight on a laptop", async () => {
    await page.setViewportSize({ width: 1280, height: 720 });
    const frame = page.getByRole("group", { name: "Journeys", exact: true });
    await expect.poll(() => frame.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
  });

  await test.step("the filter and the order are in the address", async () => {
    await buckets.getByRole("link", { name: "never produced" }).click();
    await expect(page).toHaveURL(/\?view=ids&bucket=neverProduced$/);
    await journeys.sort("Id", "ascending");
    await journeys.sort("Id", "descending");
    await expect(page).toHaveURL(/\?view=ids&bucket=neverProduced&sort=id&order=desc$/);
    await page.reload();
    await expect(shown).toHaveText(UNSENT.toReversed());
  });

  await test.step("a download has the selection", async () => {
    const { content } = await runPage.download("Download these journeys as CSV");
    expect(
      content
        .trimEnd()
        .split("\n")
        .map((line) => line.split(",")[0]),
    ).toEqual(["id", ...UNSENT]);
    const printed = await rowtrace.command("journeys", runPage.id, "--bucket", "neverProduced", "--csv");
    expect(printed).toEqual({ exitCode: 0, stdout: content });
    expect(JSON.parse((await runPage.download("Download these journeys as JSON")).content)).toHaveLength(60);
  });

  await test.step("a search looks in every bucket", async () => {
    const search = page.getByRole("searchbox", { name: "Find an id" });
    await search.fill(` ${present} `);
    await search.press("Enter");
    await expect(shown).toHaveText([present]);
    await expect(journeys.column(7)).toHaveText(/^\d{8}1 row$/);
    await search.fill("nonsense");
    await search.press("Enter");
    await expect(runPage.tracedIds).toContainText("No id matches");
    await page.goBack();
    await expect(shown).toHaveText([present]);
  });

  await test.step("a mangled address still opens, where the API refuses it", async () => {
    await page.goto(`/runs/${runPage.id}?view=ids&bucket=nonsense&sort=nonsense&page=99`);
    await expect(shown).toHaveCount(ids.length);
    const api = `/api/v1/runs/${runPage.id}/journeys`;
    expect(await (await request.get(`${api}?bucket=nonsense`)).json()).toHaveProperty("error.field", "bucket");
    const second = await request.get(`${api}?bucket=lost&limit=2&page=2`);
    expect(await second.json()).toMatchObject({ total: 71, matching: 3, pages: 2, journeys: [{ id: lost.ids[2] }] });
  });
});
