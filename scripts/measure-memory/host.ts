// The Node host, in a process of its own whose heap can be capped.
import { createTickless } from "../../src/hosts/node.js";
import { listenForRequests } from "../../src/local/loopback.js";

const listener = await listenForRequests(Number(new URL(String(process.env.TICKLESS_URL)).port));
const tickless = createTickless({ log: (entry) => entry.level === "error" && console.log(JSON.stringify(entry)) });
listener.serve((request) => tickless.fetch(request));
process.on("disconnect", () => process.exit());
process.send?.("ready");
