import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Deployment } from "../rig/deployment.js";
import { range } from "../rig/numbers.js";
import { childrenOf, residentBytes } from "../rig/processes.js";
import type { TestServer } from "../servers.js";
import type { Sample } from "./memory.js";

/** A process of this script's own, to be killed as a crash would. */
export interface Victim {
  name: string;
  kills: number;
  /** How many seconds of the run there are for each kill. */
  everySecs: number;
  kill(): Promise<void>;
  revive(): Promise<void>;
}

interface Timing {
  from: number;
  until: number;
  phase: number;
}

function killNow(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // A backend can end by itself between being listed and being killed.
  }
}

export function serverVictim(name: string, server: TestServer, everySecs: number): Victim {
  async function kill(): Promise<void> {
    for (const pid of [server.pid(), ...childrenOf(server.pid())]) killNow(pid);
  }
  return { name, kills: 0, everySecs, kill, revive: server.restart };
}

/** Starts the runtime, and samples its memory into a new entry of `lives` each time it starts. */
export async function runtimeVictim(deployment: Deployment, lives: Sample[][], everySecs: number): Promise<Victim> {
  let end = async (): Promise<void> => {};
  async function revive(): Promise<void> {
    const runtime = await deployment.startRuntime();
    const { inspector } = runtime;
    const pid = runtime.pid;
    const samples: Sample[] = [];
    lives.push(samples);
    async function watch(): Promise<void> {
      while (inspector) {
        await sleep(1000);
        await inspector.send("HeapProfiler.collectGarbage");
        samples.push({ heap: await inspector.heapBytes(), resident: residentBytes(pid) });
      }
    }
    // It ends when the inspector closes. If that is too soon, the want of samples fails the run.
    watch().catch(() => {});
    end = async () => {
      killNow(pid);
      await runtime.close();
    };
  }
  await revive();
  return { name: "workerd", kills: 0, everySecs, kill: () => end(), revive };
}

/**
 * Kills it at least once, at about even gaps, just after a second begins, when deliveries are in flight.
 * The phase, a share of the gap, keeps the kills of a short run apart.
 */
export async function torment(
  victim: Victim,
  { from, until, phase }: Timing,
  say: (line: string) => void,
): Promise<void> {
  const count = Math.max(Math.floor((until - from) / 1000 / victim.everySecs), 1);
  const gap = (until - from) / (count + 1);
  for (const turn of range(count)) {
    const second = Math.round((from + gap * (turn + 1 + phase + (Math.random() - 0.5) / 3)) / 1000);
    await sleep(Math.max(second * 1000 + randomInt(400) - Date.now(), 0));
    const downMs = randomInt(500, 4000);
    say(`kill -9 ${victim.name}, for ${downMs} ms`);
    await victim.kill();
    victim.kills++;
    await sleep(downMs);
    await victim.revive();
  }
}
