import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import buildDist from "../e2e/global-setup.js";
import { run, writeFiles } from "../package/run.js";

/** A folder that is kept between runs, to install and build only once. Delete its .vercel to build again. */
const KEPT = process.env.TEST_MASTRA_FOLDER;

export default async function setup({ provide }) {
  const folder = KEPT ?? mkdtempSync(join(tmpdir(), "tickless-mastra-"));
  cpSync("test/mastra/project", folder, { recursive: true });
  const [tarball] = await Promise.all([
    run(".", "npm", "run", "--silent", "pack:sdk", "--", folder),
    existsSync(join(folder, "node_modules")) || run(folder, "npm", "ci"),
  ]);
  await run(folder, "npm", "install", tarball.trim());
  await Promise.all([
    existsSync(join(folder, ".vercel")) || buildForVercel(folder),
    buildForCloudflare(folder).then(buildDist),
  ]);
  provide("folder", folder);
  return () => KEPT || rmSync(folder, { recursive: true });
}

/** Mastra would install the function's packages again, and ask the registry for the SDK. It finds the project's. */
function buildForVercel(folder) {
  return run(folder, "env", "MASTRA_BUILD_SKIP_INSTALL=1", "node_modules/.bin/mastra", "build");
}

/**
 * This version of Mastra's Cloudflare deployer fails in its own bundler, whatever the app. So wrangler bundles what it
 * would: its entry, its stubs and settings, and the app's file with `new Mastra` made a function.
 */
async function buildForCloudflare(folder) {
  const path = createRequire(join(folder, "package.json")).resolve("@mastra/deployer-cloudflare");
  const { CloudflareDeployer } = await import(pathToFileURL(path.replace(/\.cjs$/, ".js")).href);
  const alias = {
    "#mastra": "./mastra.ts",
    "#server": "@mastra/deployer/server",
    "#tools": "./tools.mjs",
    "#polyfills": "./tools.mjs",
    // Only for streaming a browser's screen, which needs Node.
    "@hono/node-ws": "./no-sockets.mjs",
  };
  // Threaded agents need WeakRef, which the default date lacks.
  const deployer = new CloudflareDeployer({ name: "reports", alias, minify: true, compatibility_date: "2025-06-01" });
  const app = readFileSync(join(folder, "src/mastra/index.ts"), "utf8")
    .replace("= new Mastra(", "= () => new Mastra(")
    .replace(/.*VercelDeployer.*\n/g, "")
    .replaceAll('from "./', 'from "../../src/mastra/');
  const output = join(folder, "cloudflare/output");
  writeFiles(output, {
    "index.mjs": deployer.getEntry(),
    "mastra.ts": app,
    "tools.mjs": "export const tools = [];",
    "no-sockets.mjs": "export const createNodeWebSocket = () => ({ upgradeWebSocket: () => (c, next) => next() });",
  });
  await deployer.writeFiles(join(folder, "cloudflare"));
  const wrangler = join(folder, "node_modules/.bin/wrangler");
  await run(output, wrangler, "deploy", "--config", "wrangler.json", "--dry-run", "--outdir", "../bundle");
}
