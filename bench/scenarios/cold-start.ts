import { createHash, randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { SignJWT } from "jose";
import { type Deployment, openDeployment } from "../../scripts/rig/deployment.js";
import { median } from "../../scripts/rig/numbers.js";
import { bundle, type Runtime, startRuntime } from "../../scripts/rig/runtime.js";
import { type Bench, createDatabase } from "../context.js";
import { spread } from "../report.js";
import { repeat } from "../rounds.js";

/** Starting a process is noisy, so a round takes the median of several starts. */
const STARTS_PER_ROUND = 7;
const EMPTY = "empty Hono Worker";

/** From the start of workerd, which runs the bundle's top level, to the end of the first answer. */
async function firstAnswerMs(start: () => Promise<Runtime>, request: (url: string) => Request): Promise<number> {
  const began = performance.now();
  const runtime = await start();
  try {
    const response = await fetch(request(runtime.url));
    const text = await response.text();
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}: ${text}`);
    return performance.now() - began;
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
  const script = await bundle();
  const empty = await bundle({ entry: fileURLToPath(new URL("../workers/empty-hono.ts", import.meta.url)) });
  const database = await createDatabase(bench);
  const deployment = await openDeployment({ postgresUrl: database.url, redisUrl: bench.redis.url, script, onLog() {} });
  const startEmpty = (): Promise<Runtime> => startRuntime({ script: empty });
  const ask = (request: Request): Promise<number> => firstAnswerMs(deployment.startRuntime, () => request);
  const starts: Record<string, () => Promise<number>> = {
    [EMPTY]: () => firstAnswerMs(startEmpty, (url) => new Request(url)),
    health: () => ask(deployment.request("GET", "/health")),
    wake: async () => ask(await signedWake(deployment)),
    "REST call": () => ask(deployment.request("GET", "/schedules?limit=1")),
  };

  // /health needs a heartbeat, and the stand-ins must not be cold themselves.
  const runtime = await deployment.startRuntime();
  await deployment.tick().finally(runtime.close);
  const rounds = await repeat(bench, "cold starts", async () => {
    const times = new Map(Object.keys(starts).map((name) => [name, [] as number[]]));
    for (let turn = 0; turn < STARTS_PER_ROUND; turn++) {
      for (const [name, start] of Object.entries(starts)) times.get(name)?.push(await start());
    }
    return times;
  });
  await deployment.close();
  await database.drop();

  const msOf = (name: string): number[] => rounds.map((times) => median(times.get(name) ?? []));
  const rows = Object.keys(starts).map((name) => [name, spread(msOf(name))]);
  report.table("Cold start", ["", "Start to first answer, ms"], rows);
  for (const name of Object.keys(starts).filter((other) => other !== EMPTY)) {
    const measured = median(msOf(name)) - median(msOf(EMPTY));
    report.target({ name: `Cold ${name}: over an ${EMPTY}`, measured, unit: "ms", is: "at most", bound: 150 });
  }
  report.target({
    name: "Bundle, gzipped",
    measured: gzipSync(script).length / 1000,
    unit: "KB",
    is: "under",
    bound: 400,
  });
}
