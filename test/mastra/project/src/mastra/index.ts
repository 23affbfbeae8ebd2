import { Mastra } from "@mastra/core";
import { VercelDeployer } from "@mastra/deployer-vercel";
import { PostgresStore } from "@mastra/pg";
import { ticklessScheduler } from "tickless-sdk/mastra";
import { assistant } from "./assistant.js";
import { witnessed } from "./witness.js";
import { approval, declared, twoSteps } from "./workflows.js";

const defaults = {
  // Short waits, so that a test need not wait five minutes for a killed run.
  retry_delay_secs: 1,
  execution_timeout_secs: 5,
  // Up to nine cold starts share this machine. If they timed out, the retries would start nine more.
  timeout_secs: 120,
};

export const mastra = new Mastra({
  workflows: { approval, declared, twoSteps },
  agents: { assistant },
  storage: witnessed(new PostgresStore({ id: "storage", connectionString: process.env.MASTRA_DATABASE_URL })),
  workers: [ticklessScheduler({ app: process.env.APP_NAME, defaults })],
  deployer: new VercelDeployer(),
});
