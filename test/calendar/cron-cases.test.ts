import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { occurrencesBetween, resolveCalendar } from "../../src/calendar/index.js";
import { refusal } from "./support.js";

const cases = JSON.parse(readFileSync(new URL("../fixtures/cron-cases.json", import.meta.url), "utf8"));

test.each(cases.filter((entry) => !entry.error))("$id: $why", ({ cron, timezone, after, next }) => {
  const now = Date.parse(after);
  const calendar = resolveCalendar({ cron, timezone }, { now });
  expect(occurrencesBetween(calendar, now, Infinity, next.length)).toEqual(next.map(Date.parse));
});

test.each(cases.filter((entry) => entry.error))("$id: $why", ({ id, cron, timezone }) => {
  expect(refusal({ cron, timezone })).toMatchObject(
    id.startsWith("bad-zone")
      ? { code: "invalid_timezone", field: "timezone" }
      : { code: "invalid_cron", field: "cron" },
  );
});
