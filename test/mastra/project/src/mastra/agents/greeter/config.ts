import { agentConfig } from "@mastra/core/agent";
import { model } from "../../model.js";

export default agentConfig({ model, instructions: "Greet." });
