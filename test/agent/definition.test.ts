import fc from "fast-check";
import { expect, test } from "vitest";
import { deriveLabel } from "../../src/agent/label.js";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { errorOf } from "./support.js";

const make = (options = {}) => createScheduleTool({ url: "https://tickless.example.com", apiKey: "key", ...options });
const fieldsOf = (options) => Object.keys(make(options).jsonSchema.properties).sort();

test("one flat schema, from which the pinned workflow leaves, and which has a zone only in manual mode", () => {
  const fields = `action calendar_id custom_cron end_at every execution_id frequency label limit max_retries max_runs
    offset params priority rrule run_at status target_node_id task_id task_ids task_text which_run`.split(/\s+/);
  expect(fieldsOf({})).toEqual([...fields, "workflow_id"]);
  expect(fieldsOf({ workflow_id: "job", user_id: "a", timezone: "UTC", metadata: {} })).toEqual(fields);
  expect(fieldsOf({ mode: "manual", workflow_id: "job", timezone: "UTC" })).toEqual([...fields, "timezone"].sort());
  expect(make().jsonSchema.required).toEqual(["action"]);
  expect(make({ timezone: "asia/tokyo" }).description).toContain("in Asia/Tokyo");
});

test("the definition is short enough for every prompt, and names the forms that models miss", () => {
  const text = make().description + JSON.stringify(make().jsonSchema);
  expect(text.length).toBeLessThan(4100);
  for (const form of ["MON#1", "INTERVAL=2"]) expect(text).toContain(form);
});

test("the strict variant requires every field, lets each be null, and has no open object", () => {
  const { properties, required, additionalProperties } = make({ strict: true, mode: "manual" }).jsonSchema;
  expect([required, additionalProperties]).toEqual([Object.keys(properties), false]);
  const { action: _, ...optional } = properties;
  for (const { type, enum: words = [null], description, ...otherKeywords } of Object.values(optional)) {
    expect(type).toEqual([expect.stringMatching(/^(string|integer)$/), "null"]);
    expect(words).toContain(null);
    expect([typeof description, otherKeywords]).toEqual(["string", {}]);
  }
});

test.each([
  [{ userId: "alice" }, /^userId: unknown field\. Did you mean "user_id"/],
  [{ user_id: undefined }, /^user_id: /],
  [{ tenant_id: null }, /^tenant_id: /],
  [{ workspace_id: " " }, /^workspace_id: /],
  [{ workflow_id: undefined }, /^workflow_id: /],
  [{ timezone: "PST" }, /^timezone: .*America\/Los_Angeles/],
  [{ metadata: [1] }, /^metadata: must be a JSON object/],
  [{ mode: "auto" }, /^mode: /],
])("the options %o are refused, and do not pass as no pin", (options, message) => {
  expect(() => make(options)).toThrow(TypeError);
  expect(() => make(options)).toThrow(message);
});

test("a scheduler that cannot be reached is a tool error that shows no address", async () => {
  const { execute } = make({ retries: 0, fetch: () => Promise.reject(new Error("refused")) });
  const message = await errorOf(execute({ action: "list_tasks" }));
  expect(message).toMatch(/could not be reached.* It is now \w{3} [\d :-]+ \(UTC\)\.$/);
  expect(message).not.toContain("example.com");
});

test.each([
  ["  Water\nthe plants ", "Water the plants"],
  ["12345678901234567890", "12345678901234567890"],
  ["Send the weekly report to Dana", "Send the weekly…"],
  ["每个工作日早上八点提醒我查看邮件并且给所有客户回复消息", "每个工作日早上八点提醒我查看邮件并且给…"],
  ["👨‍👩‍👧‍👦".repeat(3), "👨‍👩‍👧‍👦👨‍👩‍👧‍👦…"],
  [" ", undefined],
])("the label of %j is %j", (text, label) => {
  expect(deriveLabel(text)).toBe(label);
});

test("a derived label has at most 20 characters, and ends between two of them", () => {
  const pieces = fc.array(fc.constantFrom("a", "语", "e\u0301", "😀", "👍🏽", "🇩🇪", "👨‍👩‍👧"), {
    minLength: 1,
    maxLength: 40,
  });
  const property = fc.property(pieces, (characters) => {
    const label = deriveLabel(characters.join(""));
    expect(Array.from(label).length).toBeLessThanOrEqual(20);
    expect(characters.map((_, index) => characters.slice(0, index + 1).join(""))).toContain(label.replace(/…$/, ""));
  });
  fc.assert(property, { seed: 1 });
});
