import { fork } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { describeError, type Log, type LogEntry } from "../src/engine/log.js";
import { LOOPBACK } from "../src/local/loopback.js";
import { StartupError } from "../src/local/startup-error.js";
import type { Env } from "../src/local/variables.js";

export interface Worker {
  /** Gives the port that workerd listens on. */
  ready: Promise<number>;
  /** Resolves once the runtime has ended, for whatever reason. */
  ended: Promise<void>;
  /** Fires the cron trigger and waits for its handler. */
  tick(): Promise<void>;
  /** Fires it now and at this interval, as the platform would, until closed. */
  tickEvery(intervalSecs: number): void;
  close(): Promise<void>;
}

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Starts the built bundle in Miniflare, and returns at once so that it can boot beside the database. */
export function startWorker(bindings: Env, onLog: Log): Worker {
  const child = fork("stack/worker-process.ts", {
    cwd: ROOT,
    execArgv: ["--import", "tsx"],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  let startupOutput: string[] | undefined = [];
  for (const input of [child.stdout, child.stderr]) {
    if (!input) continue;
    createInterface({ input }).on("line", (line) => {
      if (startupOutput) startupOutput.push(line);
      else onLog(parseLogLine(line));
    });
  }

  const ended = new Promise<void>((resolve) => child.once("close", () => resolve()));
  const ready = new Promise<number>((resolve, reject) => {
    child.once("message", (port: number) => {
      for (const line of startupOutput ?? []) onLog(parseLogLine(line));
      startupOutput = undefined;
      resolve(port);
    });
    child.on("error", reject);
    void ended.then(() => reject(new StartupError(`The Worker did not start.\n${startupOutput?.join("\n")}`)));
  });
  // The start may fail elsewhere first, and then nobody waits for this.
  ready.catch(() => {});
  child.send(bindings);

  async function tick(): Promise<void> {
    const response = await fetch(`http://${LOOPBACK}:${await ready}/cdn-cgi/handler/scheduled`);
    const outcome = await response.text();
    if (!response.ok) throw new Error(`the cron trigger ended with "${outcome}"`);
  }
  function tickUnattended(): void {
    tick().catch(
      (error) => child.killed || onLog({ level: "error", event: "cron_failed", error: describeError(error) }),
    );
  }
  let timer: NodeJS.Timeout | undefined;

  return {
    ready,
    ended,
    tick,
    tickEvery(intervalSecs: number): void {
      timer = setInterval(tickUnattended, intervalSecs * 1000);
      tickUnattended();
    },
    close(): Promise<void> {
      clearInterval(timer);
      child.kill();
      return ended;
    },
  };
}

function parseLogLine(line: string): LogEntry {
  const output: LogEntry = { level: "warn", event: "output", message: line };
  try {
    return line.startsWith("{") ? JSON.parse(line) : output;
  } catch {
    return output;
  }
}
