import { expect, test } from "vitest";
import { answer, SECOND } from "../support/scenario.js";
import { dashboard, errorBeside, formOf } from "./support.js";

const idsIn = (html: string) => [...html.matchAll(/<tr data-key="([^"]+)"/g)].map(([, id]) => id);

test("the list has failing workflows first, and can be searched", async () => {
  const { root, create, addWorkflow, until } = await dashboard({ handler: answer(410) });
  await addWorkflow("retrying", {}, answer(500));
  await until(SECOND);
  const { url } = await addWorkflow("newest", { description: "100% Größe" });
  await create({ run_at: "1s" });
  await create({ run_at: "1s", workflow_id: "retrying" });
  await until(5 * SECOND);
  const found = async (q = "") => idsIn((await root.get(`/workflows?q=${encodeURIComponent(q)}`)).html);
  expect(await found()).toEqual(["retrying", "job", "newest"]);
  expect([await found("JOB"), await found(new URL(url).host), await found("%"), await found("zzz")]).toEqual([
    ["job"],
    ["newest"],
    ["newest"],
    [],
  ]);
});

test("a workflow's page shows its address, limits and outcomes, and its secret only to a writer who asks", async () => {
  const { root, job, ok, create, until, signIn, makeKey } = await dashboard({
    handler: answer(410),
    workflow: {
      limits: [
        { rate: 10, per: "1s" },
        { concurrency: 5, by: "tenant_id" },
      ],
      headers: { "x-token": "hush" },
    },
  });
  await create({ run_at: "1s", label: "Doomed" });
  await until(5 * SECOND);
  const { text, html } = await root.get("/workflows/job");
  for (const part of [`POST ${job.url}`, "10 per 1s", "5 at once for each tenant", "1 failed", "Doomed", "x-token"]) {
    expect(text).toContain(part);
  }
  expect(html + (await root.get("/workflows/job/edit")).html).not.toMatch(/whsec_|hush/);
  expect((await root.get("/workflows/job/secret")).text).toContain(job.secret);
  await root.post("/workflows/job/rotate");
  expect((await ok("GET", "/workflows/job/secret")).secret).not.toBe(job.secret);

  const reader = await signIn((await makeKey({ permissions: ["schedules:read"] })).key);
  expect((await reader.get("/workflows/job")).html).not.toMatch(/\/secret|\/edit|\/delete/);
  for (const path of ["/workflows/job/secret", "/workflows/job/edit", "/workflows/~new"]) {
    expect((await reader.get(path)).status).toBe(403);
  }
});

test("a reader cannot learn the alert workflow's address, not even by searching", async () => {
  const { root, ok, signIn, makeKey } = await dashboard({ env: { TICKLESS_ALERT_WORKFLOW: "alerts" } });
  await ok("PUT", "/workflows/alerts", { url: "https://chat.example.com/hooks/hush" });
  const reader = await signIn((await makeKey({ permissions: ["schedules:read"] })).key);
  for (const path of ["/workflows", "/workflows/alerts"]) expect((await reader.get(path)).html).not.toContain("hush");
  expect(idsIn((await reader.get("/workflows?q=hush")).html)).toEqual([]);
  expect(idsIn((await root.get("/workflows?q=hush")).html)).toEqual(["alerts"]);
});

test("a workflow's defaults are edited and shown, and fill what the schedule's form leaves empty", async () => {
  const { root, ok, read } = await dashboard({ workflow: { defaults: { priority: 2 } } });
  const refused = await root.fill("/workflows/job/edit", { max_retries: "101" });
  expect(errorBeside(refused.html, "max_retries")).toContain("100");
  await root.fill("/workflows/job/edit", { max_retries: "8", overlap: "skip" });
  const defaults = { priority: 2, max_retries: 8, overlap: "skip" };
  expect((await ok("GET", "/workflows/job")).defaults).toEqual(defaults);
  expect((await root.get("/workflows/job")).text).toContain("Retries: 8");

  await root.fill("/schedules/new", { workflow_id: "job", key: "k", cron: "0 9 * * *", overlap: "allow" });
  expect(await read("k")).toMatchObject({ ...defaults, overlap: "allow" });
  await root.fill("/schedules/k/edit", { overlap: "" });
  expect(await read("k")).toMatchObject(defaults);
});

test("a workflow is created, edited and deleted, and an edit keeps the headers' values", async () => {
  const { world, root, ok, create, until } = await dashboard();
  const { url, requests } = world.consumer();
  const typed = {
    workflow: "new",
    url,
    headers: "Authorization: Bearer a:b\r\n\r\nX-Old: 1",
    limit_2: "10",
    per_2: "1m",
  };
  expect((await root.fill("/workflows/~new", typed)).location).toContain("/workflows/new?done");
  await root.fill("/workflows/new/edit", {
    headers: "Authorization:",
    limit_3: " 2 ",
    by_3: "user_id",
    timeout_secs: "5",
  });
  expect(await ok("GET", "/workflows/new")).toMatchObject({
    limits: [
      { rate: 10, per: "1m" },
      { concurrency: 2, by: "user_id" },
    ],
    timeout_secs: 5,
  });
  expect((await root.fill("/workflows/new/edit", {})).location).toContain("done=unchanged");
  await create({ run_at: "1s", workflow_id: "new" });
  expect((await root.post("/workflows/new/delete")).status).toBe(409);
  await until(5 * SECOND);
  expect([requests[0].headers.authorization, requests[0].headers["x-old"]]).toEqual(["Bearer a:b", undefined]);
  await root.post("/workflows/new/delete");
  expect((await root.get("/workflows/new")).text).toContain("This workflow has been deleted");
  expect((await root.get("/workflows/never")).status).toBe(404);
});

test("the workflow's form puts each error beside its field, and replaces no workflow", async () => {
  const { root, ok, job } = await dashboard();
  const good = { workflow: "fresh", url: "https://app.example.com/hook" };
  const cases = [
    [
      { workflow: "a/b", url: "", headers: "no colon", timeout_secs: "long", per_3: "1s" },
      { workflow: /letters/, url: /required/, headers: /line 1/, timeout_secs: /whole number/, limit_3: /required/ },
    ],
    [{ limit_4: "5", per_4: "2d" }, { per_4: /1s to 1d/ }],
    [{ workflow: "job" }, { workflow: /taken/ }],
  ];
  for (const [typed, errors] of cases) {
    const { html } = await root.fill("/workflows/~new", { ...good, ...typed });
    for (const [control, error] of Object.entries(errors)) expect(errorBeside(html, control)).toMatch(error);
    expect(formOf(html)).toMatchObject({ ...good, ...typed });
  }
  expect((await ok("GET", "/workflows")).workflows).toMatchObject([{ id: "job", url: job.url }]);
});

test("a schedule shows the address that was typed, but not to a scoped key", async () => {
  const { root, signIn, makeKey } = await dashboard();
  const url = "https://app.example.com/hooks/report?region=eu";
  await root.fill("/schedules/new", { workflow_id: url, cron: "@daily", tenant_id: "a" });
  const tenant = await signIn((await makeKey({ tenant_id: "a" })).key);
  for (const path of ["/schedules", "/schedules/1", "/schedules/1/edit"]) {
    expect((await root.get(path)).html).toContain(url);
    expect((await tenant.get(path)).html).not.toContain("/hooks/report");
  }
});

test("a search for a webhook-id finds its run", async () => {
  const { root, job, createMany, until } = await dashboard();
  await createMany(2, { run_at: "1s" });
  await until(3 * SECOND);
  const id = job.requests[0].headers["webhook-id"];
  expect((await root.get(`/schedules?q=${id}`)).location).toBe(`/dashboard/executions?q=${id}`);
  expect(idsIn((await root.get(`/executions?q=${id}`)).html)).toEqual([id]);
});
