import { expect, test } from "vitest";
import { answer, SECOND } from "../support/scenario.js";
import { useBrowser } from "./site.js";

const start = useBrowser();

test("a list is searched and filtered by the URL that it shows, and shows a long label whole", async () => {
  const { page, go, press, text, create, ok } = await start();
  const label = "Quarterly reconciliation of the supplier ledgers, for the northern region";
  await create({ every: "1h" });
  for (const path of ["hook", "hook-2"]) {
    const { id } = await ok("POST", "/schedules", { url: `https://shop.example.com/${path}`, every: "1h", label });
    await ok("POST", `/schedules/${id}/trigger`);
  }
  for (const list of ["/executions", "/schedules"]) {
    await go(`${list}?q=shop.example.com`);
    expect(await page.locator("tbody tr").count()).toBe(2);
    await go(`${list}?workflowId=https://shop.example.com/hook`);
    expect(await page.locator("tbody tr").count()).toBe(1);
  }
  await page.getByRole("searchbox").fill("example.com/hook-2");
  await page.getByRole("combobox", { name: "Workflow" }).fill("");
  await press("Search");
  expect(await text("tbody")).toContain("https://shop.example.com/hook-2");
  const isCut = await page
    .locator("td.main > *")
    .evaluateAll((all) => all.some((each) => each.scrollWidth > each.clientWidth));
  expect(isCut).toBe(false);
});

test("a deleted workflow and a deleted calendar leave no link or button that fails", async () => {
  const { page, go, text, create, ok, until, history } = await start({ handler: answer(410) });
  await ok("PUT", "/calendars/office", {});
  const once = await create({ run_at: "1s", calendar_id: "office" });
  const spent = await create({ every: "1s", max_runs: 1, calendar_id: "office" });
  await until(5 * SECOND);
  const pages = [
    "",
    `/executions/${(await history(once.id))[0].id}`,
    `/schedules/${spent.id}`,
    `/schedules/${once.id}`,
  ];
  async function checkLinks() {
    const links = new Set<string>();
    for (const path of pages) {
      await go(path);
      for (const href of await page.locator("main a").evaluateAll((all) => all.map(({ href }) => href)))
        links.add(href);
    }
    for (const href of links) {
      if (!href.includes("status=")) expect.soft((await page.request.get(href)).status(), href).toBe(200);
    }
  }
  await ok("DELETE", "/calendars/office");
  await checkLinks();
  expect(await text()).toContain("office, which has been deleted");
  await ok("DELETE", "/workflows/job");
  await checkLinks();
  expect(await page.locator("main .button:visible").allInnerTexts()).toEqual(["", "Delete"]);
  await go(pages[1]);
  expect(await page.getByRole("button", { name: "Retry" }).count()).toBe(0);
  await go("/workflows/job");
  expect(await text()).toContain("This workflow has been deleted");
});
