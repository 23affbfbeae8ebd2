import { Mastra } from "@mastra/core";
import { VercelDeployer } from "@mastra/deployer-vercel";
import { PostgresStore } from "@mastra/pg";
import { ticklessScheduler } from "tickless-sdk/mastra";
import { assistant } from "./assistant.js";
import { witnessed } from "./witness.js";
import { approval, declared, twoSteps } from "./workflows.js";

export const mastra = new Mastra({
  workflows: { approval, declared, twoSteps },
  agents: { assistant },
  storage: witnessed(new PostgresStore({ id: "storage", connectionString: process.env.MASTRA_DATABASE_URL })),
  workers: [
    // Short waits, so that a test need not wait five minutes for a killed run.
    ticklessScheduler({ app: process.env.APP_NAME, defaults: { retry_delay_secs: 1, execution_timeout_secs: 5 } }),
  ],
  deployer: new VercelDeployer(),
});
