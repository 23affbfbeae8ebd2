import { reach } from "./witness.js";

const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
const text = "Done.";

/** A prompt names its subject as "About <name>." */
function called(prompt: unknown): Promise<void> {
  const subjects = Array.from(JSON.stringify(prompt).matchAll(/About ([\w-]+)\./g), ([, name]) => name);
  return reach("model", subjects.at(-1));
}

export const model = {
  specificationVersion: "v2" as const,
  provider: "mock",
  modelId: "mock",
  supportedUrls: {},
  async doGenerate({ prompt }) {
    await called(prompt);
    return { content: [{ type: "text", text }], finishReason: "stop", usage, warnings: [] };
  },
  async doStream({ prompt }) {
    await called(prompt);
    const parts = [
      { type: "text-start", id: "1" },
      { type: "text-delta", id: "1", delta: text },
      { type: "text-end", id: "1" },
      { type: "finish", finishReason: "stop", usage },
    ];
    const stream = new ReadableStream({
      start(controller) {
        for (const part of parts) controller.enqueue(part);
        controller.close();
      },
    });
    return { stream };
  },
};
