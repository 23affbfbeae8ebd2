import pg from "pg";
import { describe, expect, it, vi } from "vitest";
import { createClient } from "../../src/sdk/client.js";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { APP_URL, SECRET } from "./support.js";

function stage() {
  const fetch = vi.fn(async () => Response.json({}));
  const job = defineWorkflow({ id: "job", run() {} });
  const ticklessUrl = "https://t.example.com";
  serve({ url: APP_URL, secret: SECRET, ticklessUrl, apiKey: "k", fetch, workflows: [job] });
  const tx = new pg.Client();
  const query = vi.spyOn(tx, "query").mockResolvedValue({ rows: [{ answer: null }] });
  return { job, tx, query, fetch, client: createClient({ url: ticklessUrl, apiKey: "k", fetch }) };
}

describe("a transaction in the wrong argument", () => {
  it("is refused, since the call would outlive a rollback and store the client's connection settings", async () => {
    const { job, tx, query, fetch } = stage();
    await expect(job.signal("k", "paid", { tx })).rejects.toThrow("signal(key, name, data, { tx })");
    await expect(job.signal("k", "paid", tx)).rejects.toThrow("signal(key, name, data, { tx })");
    await expect(job.signal("k", "paid", {}, tx)).rejects.toThrow("signal(key, name, data, { tx })");
    await expect(job.cancel("k", tx)).rejects.toThrow("cancel(key, { tx })");
    await expect(job.schedule({ tx }, { run_at: "1h" })).rejects.toThrow("schedule(input, { run_at, tx })");
    await expect(job.schedule({}, { run_at: "1h" }, { tx })).rejects.toThrow("schedule(input, { run_at, tx })");
    expect([fetch.mock.calls, query.mock.calls]).toEqual([[], []]);
  });

  it("is told apart from data that has a field called tx or query", async () => {
    const { job, fetch } = stage();
    await job.signal("k", "paid", { tx: { query: "0x1f" }, query: "shoes" });
    await job.schedule({ tx: "0x1f" }, { run_at: "1h" });
    expect(fetch).toHaveBeenCalledTimes(2);
  });
});

describe("an invalid Date or NaN", () => {
  const never = new Date("soon");

  it("is refused wherever JSON's null would mean that there is no bound", async () => {
    const { job, client, tx, query, fetch } = stage();
    const daily = { every: "1d", end_at: never };
    await expect(job.schedule({}, daily)).rejects.toThrow("end_at: is an invalid Date");
    await expect(job.schedule({}, { ...daily, tx })).rejects.toThrow("end_at: is an invalid Date");
    await expect(job.statement({}, daily)).rejects.toThrow("end_at: is an invalid Date");
    await expect(client.pauseSchedule("k", { until: never })).rejects.toThrow("until: is an invalid Date");
    await expect(client.updateSchedule("k", { max_runs: Number.NaN })).rejects.toThrow("max_runs: is NaN");
    await expect(client.createSchedules({ schedules: [daily] })).rejects.toMatchObject({ field: "schedules.0.end_at" });
    expect([fetch.mock.calls.filter(([url]) => !url.endsWith("/nudge")), query.mock.calls]).toEqual([[], []]);
  });

  it("is left to JSON in the app's own content", async () => {
    const { job, fetch } = stage();
    await job.schedule({ end_at: never }, { run_at: "1h", metadata: { score: Number.NaN } });
    await job.signal("k", "paid", { at: never });
    expect(fetch).toHaveBeenCalledTimes(2);
  });
});

it("a malformed cron or an unknown zone fails before the commit", async () => {
  const { job, tx, query } = stage();
  await expect(job.schedule({}, { cron: "0 null * * *", timezone: "UTC", tx })).rejects.toThrow("cron:");
  await expect(job.schedule({}, { every: "1d", timezone: "Mars/Olympus", tx })).rejects.toThrow("timezone:");
  await expect(job.statement({}, { every: "1d", timezone: "Mars/Olympus" })).rejects.toThrow("timezone:");
  expect(query).not.toHaveBeenCalled();
  await job.schedule({}, { cron: "", every: "1d", timezone: " Europe/Berlin ", tx });
  await job.schedule({}, { cron: " 0 8 * * * ", timezone: "Tokyo Standard Time", tx });
  expect(query).toHaveBeenCalledTimes(2);
});
