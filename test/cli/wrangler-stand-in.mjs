// Stands in for wrangler 4.86, with the messages and the report that its source writes. Its account is account.json
// in the project's folder, where it also records each call.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

const account = JSON.parse(readFileSync("account.json", "utf8"));
const args = process.argv.slice(2);
const command = args.slice(0, args[0] === "deploy" ? 1 : 2).join(" ");
account.calls.push(args);

if (account.fails === command) {
  process.exitCode = 1;
} else if (command === "secret list" && !account.secrets) {
  console.error(`\x1b[31m✘ [ERROR]\x1b[0m Worker "${args.at(-1)}" not found.`);
  process.exitCode = 1;
} else if (command === "hyperdrive create") {
  console.log("✅ Created new Hyperdrive PostgreSQL config: 0123456789abcdef0123456789abcdef");
} else if (command === "deploy" && !args.includes("--dry-run")) {
  account.secrets = { ...account.secrets, ...JSON.parse(readFileSync(args.at(-1), "utf8")) };
  const reports = [{ type: "wrangler-session" }, { type: "deploy", targets: [account.address, "schedule: * * * * *"] }];
  for (const report of reports) appendFileSync(process.env.WRANGLER_OUTPUT_FILE_PATH, `${JSON.stringify(report)}\n`);
}
writeFileSync("account.json", JSON.stringify(account));
