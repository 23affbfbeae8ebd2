import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test, vi } from "vitest";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { HOUR, isoAt, scenario } from "../support/scenario.js";
import { accessTo, BERLIN } from "./support.js";

vi.stubEnv("MASTRA_TELEMETRY_DISABLED", "1");

/** It believes that it is 2026, and can learn the date only from the tool's error. */
function scriptedModel() {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const reply = (unified, part) => ({ content: [part], finishReason: { unified }, usage, warnings: [] });
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const output = JSON.stringify(prompt.findLast(({ role }) => role === "tool")?.content.at(-1).output ?? "");
      const [, nextRun] = /Next run: (.*?\))/.exec(output) ?? [];
      if (nextRun) return reply("stop", { type: "text", text: `Set for ${nextRun}` });
      const [, today = "2026-03-01"] = /It is now \w+ (\S+)/.exec(output) ?? [];
      const fields = { run_at: `${today} 08:00`, task_text: "Call Ann", params: '{"line":2}', label: null };
      const input = JSON.stringify({ action: "create_task", ...fields });
      return reply("tool-calls", { type: "tool-call", toolCallId: today, toolName: "schedule", input });
    },
  });
}

const PROMPT = "Remind me today at 8 to call Ann.";
const SET = "Set for Mon 2027-03-01 08:00:00 (Europe/Berlin)";
const STORED = [{ next_run_at: isoAt(7 * HOUR), task_text: "Call Ann", params: { line: 2 }, metadata: { chat: 1 } }];

async function setUp(options = {}) {
  const { world, ok } = await scenario();
  const schedule = createScheduleTool({ ...accessTo(world), ...BERLIN, metadata: { chat: 1 }, ...options });
  return { schedule, model: scriptedModel(), stored: async () => (await ok("GET", "/schedules")).schedules };
}

test.each([false, true])("in the AI SDK (strict: %s), last year's date is corrected from the error", async (strict) => {
  const { schedule, model, stored } = await setUp({ strict });
  const { text, steps } = await generateText({ model, tools: { schedule }, prompt: PROMPT, stopWhen: stepCountIs(5) });
  expect(steps.map(({ content }) => content.at(-1).type)).toEqual(["tool-error", "tool-result", "text"]);
  expect(text).toBe(SET);
  expect(await stored()).toMatchObject(STORED);
  const [offered] = model.doGenerateCalls[0].tools;
  expect(offered).toMatchObject({ name: "schedule", description: schedule.description, strict });
  expect(offered.inputSchema).toEqual(schedule.jsonSchema);
});

test("a Mastra agent does the same", async () => {
  const [{ Agent }, { createTool }] = await Promise.all([import("@mastra/core/agent"), import("@mastra/core/tools")]);
  const { schedule, model, stored } = await setUp();
  const tools = { schedule: createTool(schedule) };
  const agent = new Agent({ id: "assistant", name: "Assistant", instructions: "Help.", model, tools });
  expect((await agent.generate(PROMPT, { maxSteps: 5 })).text).toBe(SET);
  expect(model.doGenerateCalls).toHaveLength(3);
  expect(await stored()).toMatchObject(STORED);
  const [{ inputSchema }] = model.doGenerateCalls[0].tools;
  expect(Object.keys(inputSchema.properties)).toEqual(Object.keys(schedule.jsonSchema.properties));
  expect(inputSchema.properties.params.additionalProperties).not.toBe(false);
});
