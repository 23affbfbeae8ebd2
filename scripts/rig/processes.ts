// Reads Linux's /proc, since other programs' CPU and memory cannot be had from Node.
import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

/** Empty for a process or thread that has just ended. */
function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

function statOf(pid: number): { name: string; state?: string; parent: number; reapedSecs: number } {
  const [, name = "", rest = ""] = /\((.*)\) (.*)/.exec(read(`${pid}/stat`)) ?? [];
  const fields = rest.split(" ");
  const reapedSecs = (Number(fields[13] ?? 0) + Number(fields[14] ?? 0)) / TICKS_PER_SECOND;
  return { name, state: fields[0], parent: Number(fields[1]), reapedSecs };
}

export function childrenOf(parent: number, name?: string): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      const stat = pid > 0 && statOf(pid);
      return stat && stat.parent === parent && stat.state !== "Z" && (!name || stat.name === name);
    });
}

/** Of all its threads, to the nanosecond. */
export function cpuSeconds(pid: number): number {
  if (!read(`${pid}/stat`)) return 0;
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce((sum, id) => sum + Number(read(`${pid}/task/${id}/schedstat`).split(" ")[0]) / 1e9, 0);
}

/** With its children, living and ended: PostgreSQL has one for each connection. */
export function familyCpuSeconds(pid: number): number {
  return [pid, ...childrenOf(pid)].reduce((sum, member) => sum + cpuSeconds(member), statOf(pid).reapedSecs);
}

export function residentBytes(pid: number): number {
  return Number(/VmRSS:\s+(\d+)/.exec(read(`${pid}/status`))?.[1]) * 1024;
}
