import { expect, test } from "vitest";
import { workOutOwed } from "./checker/owed.js";

// The rule fires at 23:59 and at midnight, which is 180 s into a run. The second day's holiday is withdrawn at 190 s.
const withHoliday = (date) => ({ kind: "hourly", minutes: [2, 3], seconds: [0], dayOff: { date, policy: "skip" } });
const edit = { action: "edit-days", calendar: withHoliday("2027-03-09"), sentAt: 190_000, answeredAt: 190_100 };

test.each([
  ["may be sent if the schedule was overdue at the edit", 240_000, true],
  ["may not be sent otherwise", 120_000, false],
])("a time that passed before its holiday was withdrawn %s", (_, reachedAt, isAllowed) => {
  const { allowed, required } = workOutOwed({
    calendar: withHoliday("2027-03-01"),
    calls: [{ ...edit, status: 200 }],
    changes: [
      { trigger: "schedule", occurrence: 120_000, status: "pending", at: 0 },
      { trigger: "schedule", occurrence: 120_000, status: "success", at: reachedAt },
    ],
    claims: [],
    skew: 0,
    evidence: { endedAt: 300_000 },
  });
  expect(allowed.has(180_000)).toBe(isAllowed);
  expect(required.has(180_000)).toBe(false);
});
