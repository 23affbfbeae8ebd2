// The end of a CI run. It repeats every failure, since a CI service may keep only the last lines of a log.
import { stripVTControlCharacters } from "node:util";

export interface Step {
  name: string;
  ok: boolean;
  seconds: number;
  output: string;
}

export interface StepResult {
  step: Step;
  passed: number;
  failures: string[];
}

/** The part of Vitest's JSON report that is read here. */
interface TestReport {
  testResults: { name: string; assertionResults: { fullName: string; status: string; failureMessages: string[] }[] }[];
}

const LINES_OF_A_MESSAGE = 8;
const LINES_OF_OUTPUT = 40;
const LINE_LENGTH = 300;

export function verdictOf({ name, ok, seconds }: Step): string {
  return `== ${name}: ${ok ? "ok" : "FAILED"} in ${seconds} s`;
}

export function resultOfCheck(step: Step): StepResult {
  if (step.ok) return { step, passed: 1, failures: [] };
  return { step, passed: 0, failures: [linesOf(step.output).slice(-LINES_OF_OUTPUT).join("\n")] };
}

/** Skipped tests count as neither passed nor failed. */
export function resultOfTests(step: Step, report: TestReport = { testResults: [] }): StepResult {
  const all = report.testResults.flatMap(({ name, assertionResults }) =>
    assertionResults.map((test) => ({ ...test, file: name })),
  );
  const passed = all.filter(({ status }) => status === "passed").length;
  const failures = all
    .filter(({ status }) => status === "failed")
    .map(({ file, fullName, failureMessages }) =>
      [`${file}: ${fullName}`, ...linesOf(failureMessages.join("\n")).slice(0, LINES_OF_A_MESSAGE)].join("\n"),
    );
  if (failures.length > 0 || (step.ok && passed > 0)) return { step, passed, failures };
  // A run can fail with no failed test: a file that does not load, an unhandled rejection, nothing to run.
  return { ...resultOfCheck({ ...step, ok: false }), passed };
}

export function summaryOf(results: StepResult[]): string {
  const failures = results.flatMap(({ step, failures }) =>
    failures.map((text) => `FAILED in "${step.name}"\n${text}\n`),
  );
  const passed = results.reduce((sum, result) => sum + result.passed, 0);
  const verdicts = results.map(({ step }) => verdictOf(step));
  return ["", ...verdicts, "", ...failures, `${passed} passed, ${failures.length} failed`].join("\n");
}

function linesOf(text: string): string[] {
  const lines = stripVTControlCharacters(text).split("\n");
  return lines.filter((line) => line.trim()).map((line) => `  ${line.slice(0, LINE_LENGTH)}`);
}
