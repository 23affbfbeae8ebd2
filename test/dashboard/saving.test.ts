import { describe, expect, test } from "vitest";
import { answer, isoAt, MINUTE, SECOND } from "../support/scenario.js";
import { dashboard, errorBeside, formOf } from "./support.js";

const YEARLY = { cron: "0 0 1 1 *" };

describe("what is typed is what is saved", () => {
  test("the Frequency tab starts at daily", async () => {
    const { root, read } = await dashboard();
    await root.fill("/schedules/new", { workflow_id: "job", kind: "frequency", first_at: "08:00" });
    expect(await read(1)).toMatchObject({ frequency: "daily", description: "At 08:00, every day (UTC)" });
  });

  test("a delay shows as its time, and typed again counts from now", async () => {
    const { root, create, read, until } = await dashboard();
    const once = await create({ run_at: "10m", timezone: "America/St_Johns" });
    const bounded = await create({ every: "1h", start_at: "10m" });
    await until(5 * MINUTE);
    expect(formOf((await root.get(`/schedules/${once.id}/edit`)).html).run_at).toBe("2027-02-28 20:40:00");
    await root.fill(`/schedules/${once.id}/edit`, { run_at: "10m" });
    await root.fill(`/schedules/${bounded.id}/edit`, { start_at: "10m" });
    for (const { id } of [once, bounded]) expect((await read(id)).next_run_at).toBe(isoAt(15 * MINUTE));
  });

  test("a form that changes nothing does not say saved", async () => {
    const { root, create } = await dashboard();
    const { id } = await create(YEARLY);
    expect((await root.fill(`/schedules/${id}/edit`, {})).location).toContain("done=unchanged");
  });

  test("every wrong timing field is reported at once", async () => {
    const { root } = await dashboard();
    const rest = { workflow_id: "job", timezone: "Europe/Berlinn", start_at: "soonish", end_at: "neverish" };
    for (const cron of ["61 * * * *", ""]) {
      const { html, text } = await root.fill("/schedules/new", { ...rest, cron });
      expect(text).toContain("Check 4 fields");
      for (const control of ["timezone", "start_at", "end_at"])
        expect(errorBeside(html, control)).toContain(rest[control]);
      expect(errorBeside(html, "cron")).toMatch(/61|required/);
    }
  });
});

describe("nothing is lost or doubled", () => {
  test.each([{}, { key: "report" }])("a form that is sent twice makes one schedule: %o", async (fields) => {
    const { root, ok } = await dashboard();
    const form = { ...formOf((await root.get("/schedules/new")).html), ...YEARLY, workflow_id: "job", ...fields };
    const answers = [await root.post("/schedules/new", form), await root.post("/schedules/new", form)];
    expect(answers.map(({ location }) => location)).toEqual(Array(2).fill("/dashboard/schedules/1?done=created"));

    const changed = await root.post("/schedules/new", { ...form, label: "Second thoughts" });
    expect(changed.text).toContain("already created a schedule");
    expect((await ok("GET", "/schedules")).schedules).toMatchObject([{ label: null }]);
    await root.post("/schedules/new", { ...formOf(changed.html), key: "" });
    expect((await ok("GET", "/schedules")).total).toBe(2);
  });

  test("Run now, pressed twice on one page, runs once", async () => {
    const { root, create, history } = await dashboard();
    const { id } = await create(YEARLY);
    const form = formOf((await root.get(`/schedules/${id}`)).html);
    for (const _ of [1, 2]) expect((await root.post(`/schedules/${id}/trigger`, form)).status).toBe(303);
    expect(await history(id)).toHaveLength(1);
  });

  test("an edit comes back whole when the database fails, or the schedule is gone", async () => {
    const { world, root, create, read } = await dashboard();
    const { id } = await create(YEARLY);
    const path = `/schedules/${id}/edit`;
    const form = { ...formOf((await root.get(path)).html), label: "Typed" };
    const restore = world.down("postgres");
    const failed = await root.post(path, form);
    expect([failed.status, formOf(failed.html)]).toEqual([503, form]);
    restore();
    await root.post(path, formOf(failed.html));
    expect((await read(id)).label).toBe("Typed");
    await root.post(`/schedules/${id}/delete`);
    const gone = await root.post(path, form);
    expect([gone.status, formOf(gone.html)]).toEqual([404, form]);
  });

  test("after an ended session, signing in leads back to the form, or to the button's page", async () => {
    const { visitor } = await dashboard();
    const nextAfter = async (path) => decodeURIComponent((await visitor().post(path)).location.split("next=")[1]);
    expect(await nextAfter("/schedules/new?workflowId=job")).toBe("/schedules/new?workflowId=job");
    expect(await nextAfter("/schedules/7/pause")).toBe("/schedules/7");
  });
});

describe("it asks before it ends a schedule or fires at once", () => {
  test.each([
    [{ run_at: "10s" }, "fire at once", "completed", 1],
    [{ every: "10s", end_at: "30s" }, "end this schedule", "completed", 0],
  ])("on resuming %o", async (timing, words, status, sent) => {
    const { root, create, read, until, job } = await dashboard();
    const { id } = await create({ ...timing, paused: true });
    await until(MINUTE);
    expect((await root.post(`/schedules/${id}/resume`)).text).toContain(words);
    expect((await read(id)).status).toBe("paused");
    await root.post(`/schedules/${id}/resume?confirmed=yes`);
    await until(2 * MINUTE);
    expect([(await read(id)).status, job.requests.length]).toEqual([status, sent]);
  });

  test.each([
    [{ every: "10s" }, { max_runs: "2" }, "ends for good"],
    [{ run_at: "1h" }, { run_at: "1s" }, "sends a run at once"],
  ])("on editing %o to %o", async (timing, typed, words) => {
    const { root, create, read, until } = await dashboard({ handler: answer(200) });
    const { id } = await create(timing);
    await until(25 * SECOND);
    const before = await read(id);
    const asked = await root.fill(`/schedules/${id}/edit`, typed);
    expect(asked.text).toContain(words);
    expect(await read(id)).toEqual(before);
    await root.post(`/schedules/${id}/edit`, formOf(asked.html));
    await until(30 * SECOND);
    expect((await read(id)).status).toBe("completed");
  });

  test("on resuming a schedule that holds a retry, once that is due", async () => {
    const { root, ok, create, until } = await dashboard({ handler: answer(503) });
    const [early, late] = [await create({ run_at: "1s" }), await create({ run_at: "1s", retry_delay_secs: 600 })];
    await until(5 * SECOND);
    for (const { id } of [early, late]) await root.post(`/schedules/${id}/pause`);
    await until(MINUTE);
    expect((await root.get(`/schedules/${early.id}`)).text).toContain("Waiting for its schedule to be resumed.");
    expect((await root.post(`/schedules/${early.id}/resume`)).text).toContain("send what is held?");
    await root.post(`/schedules/${late.id}/resume`);
    expect((await ok("GET", "/schedules?status=paused")).schedules).toMatchObject([{ id: early.id }]);
  });

  test("on resuming a workflow that holds runs", async () => {
    const { root, ok, createMany, until } = await dashboard();
    await createMany(3, { run_at: "5s" });
    await ok("POST", "/workflows/job/pause");
    await until(10 * SECOND);
    expect((await root.post("/workflows/job/resume")).text).toContain("send 3 held runs?");
    expect((await ok("GET", "/workflows/job")).paused).toBe(true);
    await root.post("/workflows/job/resume?confirmed=yes");
    expect((await ok("GET", "/workflows/job")).paused).toBe(false);
  });
});
