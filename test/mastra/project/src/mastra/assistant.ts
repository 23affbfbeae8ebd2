import { Agent } from "@mastra/core/agent";
import { Memory } from "@mastra/memory";
import { model } from "./model.js";

export const assistant = new Agent({
  id: "assistant",
  name: "Assistant",
  instructions: "Answer briefly.",
  model,
  memory: new Memory(),
});
