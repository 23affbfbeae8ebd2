// One process of `npm run simulate`. It asks its parent for seeds, and answers each with a report.
import { openPglite, openPostgres } from "../../stack/stand-ins/sql-backends.js";
import { prepareDatabase } from "./database.js";
import { simulate } from "./simulate.js";

// QStash's SDK prints every failed publish.
console.error = () => {};

const [url] = process.argv.slice(2);
const database = await prepareDatabase(await (url ? openPostgres(url) : openPglite()), url);

process.on("disconnect", () => process.exit());
process.on("message", async ({ seed, ...options }) => process.send?.(await simulate(seed, database, options)));
process.send?.("ready");
