import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import "../../src/http/metrics.js";
import { answer, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

const TOKEN = "metrics-token-0123456789abcdef0123456789";
const MINUTES = 30;

function promtool(args: string[], input = "") {
  const { status, stdout, stderr, error } = spawnSync("promtool", args, { input, encoding: "utf8" });
  expect(status, error?.message ?? stdout + stderr).toBe(0);
}

/** Scrapes each minute of a deployment's life, and has Prometheus say which of the manual's rules fire at the end. */
async function expectAlerts(expected: Record<string, object>, prepare) {
  const site = await scenario({ env: { TICKLESS_METRICS_TOKEN: TOKEN } });
  await site.create({ every: "1m" });
  await site.until(SECOND);
  await prepare(site);
  const series = new Map<string, (number | string)[]>();
  let body = "";
  for (let minute = 0; minute <= MINUTES; minute++) {
    await site.until(minute * MINUTE + 30 * SECOND);
    ({ body } = await site.world.api("GET", "/metrics", undefined, { key: TOKEN }));
    for (const [, name, value] of body.matchAll(/^(tickless_.+) (\S+)$/gm)) {
      if (!series.has(name)) series.set(name, Array(MINUTES + 1).fill("_"));
      // Prometheus's tests start at the epoch.
      series.get(name)[minute] = Number(value) - (name.includes("timestamp") ? START / 1000 : 0);
    }
  }
  promtool(["check", "metrics"], body);

  const folder = mkdtempSync(join(tmpdir(), "tickless-rules-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [, rules] = /```yaml\n(.*?)```/s.exec(readFileSync("docs/monitoring.md", "utf8"));
  const alert_rule_test = [...rules.matchAll(/alert: (\w+)/g)].map(([, alertname]) => ({
    alertname,
    eval_time: `${MINUTES}m`,
    exp_alerts: expected[alertname] ? [{ exp_labels: expected[alertname] }] : [],
  }));
  const input_series = [...series].map(([name, values]) => ({ series: name, values: values.join(" ") }));
  const tests = [{ interval: "1m", input_series, alert_rule_test }];
  writeFileSync(join(folder, "rules.yml"), rules);
  writeFileSync(join(folder, "tests.yml"), JSON.stringify({ rule_files: ["rules.yml"], tests }));
  promtool(["check", "rules", join(folder, "rules.yml")]);
  promtool(["test", "rules", join(folder, "tests.yml")]);
}

test("a healthy deployment fires no rule", () => expectAlerts({}, () => {}));

test("an outage fires TicklessDown", () => expectAlerts({ TicklessDown: {} }, ({ outage }) => outage()));

test("a failing endpoint fires the rules that name its workflow", () =>
  expectAlerts({ TicklessRetrying: { workflow_id: "job" }, TicklessFailed: { workflow_id: "job" } }, ({ job }) =>
    job.respond(answer(500)),
  ));

test("lost wakes fire TicklessLate", () =>
  expectAlerts({ TicklessLate: {} }, async ({ world, createMany }) => {
    world.intercept("wake", async () => new Response());
    await createMany(2, { cron: "20 * * * * *" });
  }));

test("claims that fail fire TicklessOverdue", () =>
  expectAlerts({ TicklessOverdue: {} }, ({ world }) =>
    world.intercept("postgres", (call, proceed) =>
      /\.claim_/.test(call.body) ? new Response(null, { status: 500 }) : proceed(),
    ),
  ));
