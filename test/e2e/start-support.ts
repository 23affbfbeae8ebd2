import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../scripts/servers.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { call, until } from "./support.js";

const SECRETS = {
  TICKLESS_API_KEY: "root-key-0123456789abcdef0123456789",
  TICKLESS_SECRET: "master-secret-0123456789abcdef0123456789",
};

/** Runs the built command line with only these variables. It is killed when its test ends. */
export function runTickless(args, env) {
  const child = spawn(process.execPath, ["dist/cli/main.js", ...args], { env: { PATH: process.env.PATH, ...env } });
  const run = { output: "", exitCode: once(child, "close").then(([code]) => code), child };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      run.output += chunk;
    });
  }
  onTestFinished(() => void child.kill("SIGKILL"));
  return run;
}

export async function serverEnv(databaseUrl, overrides = {}) {
  const port = await freePort();
  return {
    ...SECRETS,
    DATABASE_URL: databaseUrl,
    HOST: "127.0.0.1",
    PORT: String(port),
    TICKLESS_URL: `http://127.0.0.1:${port}`,
    TICKLESS_ALLOWED_PRIVATE_HOSTS: "127.0.0.1",
    ...overrides,
  };
}

/** One process of `tickless start`, once it serves. */
export async function startProcess(databaseUrl, overrides = {}) {
  const env = await serverEnv(databaseUrl, overrides);
  const run = runTickless(["start"], env);
  await until(() => expect(run.child.exitCode !== null || run.output.includes('"started"')).toBe(true));
  expect(run.output).toContain('"started"');
  const api = { url: `http://127.0.0.1:${env.PORT}`, apiKey: env.TICKLESS_API_KEY };
  return Object.assign(run, api, { env, call: (method, path, body?) => call(api, method, path, body) });
}

/** A workflow whose consumer answers only when it is told to. */
export async function createHeldConsumer(api, id, fields = {}) {
  const held = [];
  const listener = await listenForRequests();
  onTestFinished(listener.close);
  listener.serve(async (request) => {
    const { data } = await request.json();
    return new Promise((resolve) => held.push({ ...data, answer: () => resolve(new Response("ok")) }));
  });
  await call(api, "PUT", `/workflows/${id}`, { url: `${listener.url}/hook`, ...fields });
  return held;
}
