import { createHash, randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { SignJWT } from "jose";
import { type Deployment, openDeployment } from "../../scripts/rig/deployment.js";
import { median } from "../../scripts/rig/numbers.js";
import { cpuSeconds } from "../../scripts/rig/processes.js";
import { currentRelease } from "../../scripts/rig/releases.js";
import { bundle, type Runtime, startRuntime } from "../../scripts/rig/runtime.js";
import { type Bench, createDatabase } from "../context.js";
import { spread } from "../report.js";

/** Starting a process is noisy, so each figure is the median of several starts. */
const STARTS = 5;
const EMPTY = "empty Hono Worker";
const FREE_PLAN_CPU_MS = 10;

interface Start {
  /** From the start of workerd, which runs the bundle's top level, to the end of the first answer. */
  wallMs: number;
  /** Of that request alone: Cloudflare has a limit of its own for the top level. */
  cpuMs: number;
}

async function firstAnswer(start: () => Promise<Runtime>, request: (url: string) => Request): Promise<Start> {
  const began = performance.now();
  const runtime = await start();
  try {
    const cpuBefore = cpuSeconds(runtime.pid);
    const response = await fetch(request(runtime.url));
    const text = await response.text();
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}: ${text}`);
    return { wallMs: performance.now() - began, cpuMs: (cpuSeconds(runtime.pid) - cpuBefore) * 1000 };
  } finally {
    await runtime.close();
  }
}

/** A wake as QStash would send it, which claims at once and finds nothing. */
async function signedWake({ url, env }: Deployment): Promise<Request> {
  const body = JSON.stringify({ v: 1, slot: Math.floor(Date.now() / 1000), helper: randomUUID() });
  const claims = {
    iss: "Upstash",
    sub: `${url}/engine/wake`,
    body: createHash("sha256").update(body).digest("base64url"),
  };
  const signature = await new SignJWT(claims)
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime("5m")
    .sign(new TextEncoder().encode(env.QSTASH_CURRENT_SIGNING_KEY));
  return new Request(claims.sub, { method: "POST", headers: { "upstash-signature": signature }, body });
}

export async function coldStartScenario(bench: Bench): Promise<void> {
  const { report } = bench;
  const release = await currentRelease();
  const empty = await bundle({ entry: fileURLToPath(new URL("../workers/empty-hono.ts", import.meta.url)) });
  const database = await createDatabase(bench);
  const deployment = await openDeployment({
    postgresUrl: database.url,
    redisUrl: bench.redis.url,
    release,
    onLog() {},
  });
  const ask = (request: Request): Promise<Start> => firstAnswer(deployment.startRuntime, () => request);
  const starts: Record<string, () => Promise<Start>> = {
    [EMPTY]: () =>
      firstAnswer(
        () => startRuntime({ script: empty }),
        (url) => new Request(url),
      ),
    tick: () => ask(new Request(`${deployment.url}/cdn-cgi/handler/scheduled`)),
    wake: async () => ask(await signedWake(deployment)),
    create: () => ask(deployment.request("POST", "/schedules", { url: bench.addresses.url, run_at: "30d" })),
  };

  report.progress("Cold starts");
  const results = new Map(Object.keys(starts).map((name) => [name, [] as Start[]]));
  for (let turn = 0; turn < STARTS; turn++) {
    for (const [name, start] of Object.entries(starts)) results.get(name)?.push(await start());
  }
  await deployment.close();
  await database.drop();

  const all = (name: string, figure: keyof Start): number[] => results.get(name)?.map((start) => start[figure]) ?? [];
  const rows = Object.keys(starts).map((name) => [name, spread(all(name, "wallMs")), spread(all(name, "cpuMs"))]);
  report.table("Cold start", ["", "Start to first answer, ms", "CPU of the first request, ms"], rows);
  for (const name of Object.keys(starts).filter((other) => other !== EMPTY)) {
    const overEmpty = (figure: keyof Start): number => median(all(name, figure)) - median(all(EMPTY, figure));
    const target = { unit: "ms", is: "at most" } as const;
    report.target({
      ...target,
      name: `Cold ${name}: time over an ${EMPTY}`,
      measured: overEmpty("wallMs"),
      bound: 150,
    });
    report.target({
      ...target,
      name: `Cold ${name}: CPU over it`,
      measured: overEmpty("cpuMs"),
      bound: FREE_PLAN_CPU_MS,
    });
  }
  const measured = gzipSync(release.script).length / 1000;
  report.target({ name: "Bundle, gzipped", measured, unit: "KB", is: "under", bound: 400 });
}
