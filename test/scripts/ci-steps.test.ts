import { expect, test } from "vitest";
import { selectSteps } from "../../scripts/ci-steps.js";

const STAGES = [
  [
    { name: "lint", check: "" },
    { name: "types", check: "" },
  ],
  [{ name: "build", check: "" }],
  [
    { name: "postgres", tests: "", needs: ["servers"] },
    { name: "e2e", tests: "", needs: ["build"] },
  ],
];

test.each([
  [[], ["lint", "types", "build", "postgres", "e2e"]],
  [
    ["postgres", "lint"],
    ["lint", "postgres"],
  ],
  [["e2e"], ["build", "e2e"]],
])("the names %j select %j", (names, expected) => {
  const selected = selectSteps(STAGES, names).flat();
  expect(selected.map(({ name }) => name)).toEqual(expected);
});

test("a mistyped name is refused, since a run of nothing would pass", () => {
  expect(() => selectSteps(STAGES, ["lint", "typs"])).toThrow(
    'There is no step "typs". The steps are: lint, types, build, postgres, e2e.',
  );
});
