/** Input that could mean two things is refused when it is new, and goes on as it is when an earlier release stored it. */
import { describe, expect, it } from "vitest";
import { commandLine } from "../cli/support.js";
import { dashboard, errorBeside } from "../dashboard/support.js";
import { isoAt, MINUTE, scenario } from "../support/scenario.js";

const codesOf = ({ warnings = [] }) => warnings.map(({ code }) => code);

/** Each with its first run, as release 2 read it, in minutes after Monday's midnight. */
const TIMINGS = [
  [{ cron: "*/90 * * * *" }, "cron_step", 60],
  [{ cron: "0 0 12 ? * 2" }, "cron_dialect", 36 * 60],
  [{ cron: "0 12 * * ? *" }, "cron_dialect", 12],
  [{ every: "1M" }, "minutes_not_months", 1],
  [{ run_at: "5M" }, "minutes_not_months", 5],
];

async function stage() {
  const { world, job, ...rest } = await scenario({ ticks: false });
  const app = { url: job.url, secret: job.secret };
  const writes = (timing) => [
    ["POST", "/schedules", { workflow_id: "job", key: "k", timezone: "UTC", ...timing }],
    ["PATCH", "/schedules/k", timing],
    ["PUT", "/apps/shop", { ...app, workflows: [{ id: "w", schedule: timing }] }],
  ];
  return { world, app, writes, ...rest };
}

describe("an ambiguous timing", () => {
  it("is refused through every door when it is new, also in place of one that means the same", async () => {
    const { world, ok, writes } = await stage();
    for (const plain of [{ cron: "0 * * * *" }, { every: "1m" }]) {
      for (const write of writes(plain)) await ok(...write);
      const before = await ok("GET", "/schedules");
      for (const [timing] of TIMINGS) {
        const fields = { timezone: "UTC", ...timing };
        const others = [
          ["POST", "/schedules/preview", fields],
          ["POST", "/schedules/batch", { schedules: [{ workflow_id: "job", ...fields }] }],
        ];
        for (const write of [...writes(timing), ...others]) {
          const { status, body } = await world.api(...write);
          expect([status, body.field]).toEqual([400, expect.stringMatching(`${Object.keys(timing)[0]}$`)]);
        }
      }
      expect(await ok("GET", "/schedules")).toEqual(before);
    }
  });

  it.each(TIMINGS)("%j comes whole from an older export, and can be repeated", async (timing, code, minutes) => {
    const { world, app, ok, writes, read } = await stage();
    const stored = { ...timing, timezone: "UTC", created_at: isoAt(0) };
    const file = {
      tickless_export: 1,
      exported_at: isoAt(0),
      schedules: [
        { id: 1, key: "k", workflow_id: "job", ...stored },
        { id: 2, key: "wf_w", workflow_id: "w", app: "shop", ...stored },
      ],
      workflows: [
        { id: "job", ...app },
        { id: "w", app: "shop", ...app },
      ],
      apps: [{ id: "shop", url: app.url, deployed_at: isoAt(0) }],
    };
    expect((await commandLine(world, { files: { "old.json": file } })("import", "old.json")).code).toBe(0);

    const edits = [{ label: "x" }, { timezone: "UTC" }, { if_exists: "restart" }, await read("k")];
    for (const write of [...writes(timing), ...edits.map((edit) => ["PATCH", "/schedules/k", edit])]) {
      expect(codesOf(await ok(...write))).toEqual([code]);
    }
    await ok("POST", "/schedules/k/pause");
    await ok("POST", "/schedules/k/resume");
    for (const key of ["k", "wf_w"]) {
      expect(await read(key)).toMatchObject({ ...timing, next_run_at: isoAt(minutes * MINUTE) });
    }
  });
});

it("the dashboard's form saves other fields of a stored one, and refuses a new one", async () => {
  const { root, create, read } = await dashboard({ ticks: false });
  for (const [timing, , minutes] of TIMINGS) {
    const { id } = await create({ ...timing, restored: true });
    await root.fill(`/schedules/${id}/edit`, { label: "x", max_runs: "9" });
    expect(await read(id)).toMatchObject({ ...timing, label: "x", next_run_at: isoAt(minutes * MINUTE) });
  }
  const { html } = await root.fill("/schedules/1/edit", { kind: "once", run_at: "1M" });
  expect(errorBeside(html, "run_at")).toContain("Write m for minutes");
});

it("a capital M is refused for a pause, a snooze and a rate, unless the rate is stored", async () => {
  const { world, ok, create } = await scenario({ ticks: false });
  await create({ key: "k", every: "1h" });
  const limits = [{ rate: 1000, per: "1M" }];
  for (const write of [
    ["POST", "/schedules/k/pause", { until: "1M" }],
    ["POST", "/schedules/k/snooze", { until: "in 2 M" }],
    ["PATCH", "/workflows/job", { limits }],
  ]) {
    expect((await world.api(...write)).body.detail).toContain("Write m for minutes");
  }
  const stored = await ok("PATCH", "/workflows/job", { limits, restored: true });
  expect((await ok("PUT", "/workflows/job", { ...stored, description: "x" })).limits).toEqual(limits);
});

it("a Worker refuses a bare IP address, unless the workflow has it or an export brings it", async () => {
  const { world, ok } = await scenario({ host: "cloudflare", ticks: false });
  const url = "https://93.184.216.34/hook";
  for (const write of [
    ["PATCH", "/workflows/job", { url }],
    ["POST", "/schedules", { url, run_at: "1h" }],
  ]) {
    expect((await world.api(...write)).body).toMatchObject({ code: "invalid_destination", field: "url" });
  }
  const file = { tickless_export: 1, exported_at: isoAt(0), schedules: [], workflows: [{ id: "w", url }], apps: [] };
  expect((await commandLine(world, { files: { "old.json": file } })("import", "old.json")).code).toBe(0);
  expect(codesOf(await ok("PUT", "/workflows/w", { url, description: "x" }))).toEqual(["ip_address"]);
});
