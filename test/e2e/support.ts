import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { Webhook } from "standardwebhooks";
import { expect, vi } from "vitest";
import { listenForRequests } from "../../src/local/loopback.js";

export const until = (assertion) => vi.waitFor(assertion, { timeout: 90_000, interval: 50 });

export const secondsAhead = (seconds) => new Date((Math.ceil(Date.now() / 1000) + seconds) * 1000).toISOString();

/** Calls the API, and fails the test on any answer but 2xx. */
export async function call({ url, apiKey, headers: extra = {} }, method, path, body?) {
  const headers = { ...extra, authorization: `Bearer ${apiKey}`, "content-type": "application/json" };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  expect(response.ok, `${method} ${path}: ${response.status} ${text}`).toBe(true);
  return JSON.parse(text);
}

/** A workflow with a receiver of its own. `verified()` gives what has arrived, and throws on a wrong signature. */
export async function createConsumer(api, id, statusFor = (_count) => 200, headers = {}) {
  const arrivals = [];
  const listener = await listenForRequests();
  listener.serve(async (request) => {
    const at = Date.now();
    const body = await request.text();
    arrivals.push({ at, body, headers: Object.fromEntries(request.headers) });
    return Response.json({ seen: arrivals.length }, { status: statusFor(arrivals.length), headers });
  });
  const { secret } = await call(api, "PUT", `/workflows/${id}`, { url: `${listener.url}/hook` });
  return {
    arrivals,
    close: listener.close,
    verified: () =>
      arrivals.map(({ at, body, headers }) => {
        const { data } = new Webhook(secret).verify(body, headers);
        return { ...data, webhookId: headers["webhook-id"], at, lateMs: at - Date.parse(data.scheduled_for) };
      }),
  };
}

/** Runs the built `tickless dev` as a terminal would, in a process group of its own. */
export function runDev(env, { cwd = ".", command = [process.execPath, "dist/cli/main.js", "dev"] } = {}) {
  const child = spawn(command[0], command.slice(1), {
    cwd,
    env: { PATH: process.env.PATH, PORT: "0", ...env },
    detached: true,
  });
  const dev = {
    pid: child.pid,
    output: "",
    exitCode: once(child, "close").then(([code]) => code),
    async ready() {
      await until(() => expect(child.exitCode !== null || dev.output.includes("Ctrl-C")).toBe(true));
      expect(dev.output).toContain("Tickless is running");
      return { url: /Address +(\S+)/.exec(dev.output)[1], apiKey: /API key +(\S+)/.exec(dev.output)[1] };
    },
    /** The live processes of its group, by name. */
    processes: () =>
      execFileSync("ps", ["-A", "-o", "pgid=,stat=,comm="], { encoding: "utf8" })
        .split("\n")
        .map((row) => row.trim().split(/\s+/))
        .filter(([group, state]) => Number(group) === child.pid && !state.startsWith("Z"))
        .map(([, , name]) => name.split("/").at(-1)),
    signalGroup(signal) {
      if (dev.processes().length > 0) process.kill(-child.pid, signal);
    },
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      dev.output += chunk;
    });
  }
  return dev;
}
