// `npm start`: the command `tickless dev`, but with the Worker that you would deploy, against stand-ins for its services.
import { devCommand, ON_THE_TIMER } from "../src/cli/dev/index.js";
import { startLocalStack } from "./worker-runtime.js";

await devCommand({
  description: "run the Worker on this machine, with stand-ins for Neon, Upstash Redis and QStash",
  uses: {
    ...ON_THE_TIMER.uses,
    LOCAL_REDIS_URL: "a Redis server to use in place of the embedded one",
    QSTASH_URL: "a QStash to use in place of the stand-in, with the other QSTASH_ variables",
  },
  ignores: ["DATABASE_URL", "UPSTASH_REDIS_REST_URL"],
  start: startLocalStack,
})
  .name("npm start --")
  .parseAsync();
