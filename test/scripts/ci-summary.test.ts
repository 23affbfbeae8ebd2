import { expect, test } from "vitest";
import { resultOfCheck, resultOfTests, summaryOf } from "../../scripts/ci-summary.js";

const step = (name, ok, output = "") => ({ name, ok, seconds: 1, output });
const reportOf = (...statuses) => ({
  testResults: [
    {
      name: "a.test.ts",
      assertionResults: statuses.map((status) => ({
        fullName: `is ${status}`,
        status,
        failureMessages: ["1 is not 2"],
      })),
    },
  ],
});

test("the last lines name each failure and its cause, however much was printed before", () => {
  const summary = summaryOf([
    resultOfTests(step("Tests", false), reportOf("passed", "failed", "skipped")),
    resultOfCheck(step("Soak", false, `${"noise\n".repeat(1000)}\u001b[31mone was lost\u001b[39m\n`)),
    resultOfCheck(step("Lint", true)),
  ]);
  expect(summary).toContain('FAILED in "Tests"\na.test.ts: is failed\n  1 is not 2\n');
  expect(summary).toMatch(/\n {2}one was lost\n\n2 passed, 2 failed$/);
  expect(summary.split("\n").length).toBeLessThan(60);
});

test.each([
  ["an unhandled rejection", false, reportOf("passed"), "1 passed, 1 failed"],
  ["no report", false, undefined, "0 passed, 1 failed"],
  ["nothing to run", true, reportOf("skipped"), "0 passed, 1 failed"],
])("a run with %s fails, and shows the end of its output", (_name, ok, report, totals) => {
  const summary = summaryOf([resultOfTests(step("Tests", ok, "the cause"), report)]);
  expect(summary).toBe(`\n== Tests: FAILED in 1 s\n\nFAILED in "Tests"\n  the cause\n\n${totals}`);
});
