// Throwaway PostgreSQL, PgBouncer and Redis servers on free loopback ports, for CI, soak tests and benchmarks.
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export interface TestServer {
  /** Stays the same across restarts. PostgreSQL's is a superuser's. */
  url: string;
  pid(): number;
  /** All that it has written, across restarts. */
  log(): string;
  /** Ends it as a crash would. PostgreSQL keeps what it committed; Redis keeps nothing. */
  kill(): Promise<void>;
  /** Kills it if it is running, starts it again, and waits until it takes connections. */
  restart(): Promise<void>;
  /** Ends it and deletes its folder. This also happens when the process exits or is interrupted. */
  stop(): Promise<void>;
}

interface Recipe {
  url: string;
  folder: string;
  command: string;
  args: string[];
  user?: User;
  readyMessage: string;
  crashSignal: NodeJS.Signals;
}

type User = { uid: number; gid: number };

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const DEBIAN_PGBOUNCER = "/usr/sbin/pgbouncer";
const cleanups = new Set<() => void>();

process.on("exit", () => {
  for (const cleanup of cleanups) cleanup();
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

/** `settings` are those of postgresql.conf, such as `{ fsync: "off" }`. */
export async function startPostgres(settings: Record<string, string> = {}): Promise<TestServer> {
  const folder = mkdtempSync(join(tmpdir(), "tickless-postgres-"));
  const user = process.getuid?.() === 0 ? unprivilegedUser() : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const initArgs = ["-D", folder, "-U", "postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"];
  await promisify(execFile)(postgresProgram("initdb"), initArgs, { cwd: folder, ...user });
  const port = await freePort();
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", max_connections: 300, ...settings };
  return run({
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    folder,
    command: postgresProgram("postgres"),
    args: ["-D", folder, ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])],
    user,
    readyMessage: "ready to accept connections",
    // Like SIGKILL this skips the checkpoint and forces crash recovery, but it ends the backends too.
    crashSignal: "SIGQUIT",
  });
}

/**
 * A transaction pooler in front of the database at `databaseUrl`. It has few connections and hands them out in turn, so
 * whatever relies on a session fails. Its clients must give a password.
 */
export async function startPgbouncer(databaseUrl: string): Promise<TestServer> {
  const folder = mkdtempSync(join(tmpdir(), "tickless-pgbouncer-"));
  const user = process.getuid?.() === 0 ? unprivilegedUser() : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const { hostname, port: serverPort, pathname, username, password } = new URL(databaseUrl);
  const port = await freePort();
  const server = `host=${hostname} port=${serverPort || 5432} dbname=${pathname.slice(1)} user=${username}`;
  const settings = [
    "[databases]",
    `pooled = ${server}${password && ` password=${decodeURIComponent(password)}`}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users.txt",
    "stats_users = client",
    "pool_mode = transaction",
    "default_pool_size = 4",
    "server_round_robin = 1",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  writeFileSync(join(folder, "users.txt"), '"client" "pooler-password"\n');
  return run({
    url: `postgres://client:pooler-password@127.0.0.1:${port}/pooled`,
    folder,
    // Debian keeps it off an ordinary user's PATH.
    command: existsSync(DEBIAN_PGBOUNCER) ? DEBIAN_PGBOUNCER : "pgbouncer",
    args: ["pgbouncer.ini"],
    user,
    readyMessage: "process up",
    crashSignal: "SIGKILL",
  });
}

export async function startRedis(): Promise<TestServer> {
  const port = await freePort();
  return run({
    url: `redis://127.0.0.1:${port}`,
    folder: mkdtempSync(join(tmpdir(), "tickless-redis-")),
    command: "redis-server",
    args: ["--bind", "127.0.0.1", "--port", String(port), "--save", ""],
    readyMessage: "Ready to accept connections",
    crashSignal: "SIGKILL",
  });
}

async function run(recipe: Recipe): Promise<TestServer> {
  let child: ChildProcess | undefined;
  let log = "";

  async function kill(): Promise<void> {
    if (child?.kill(recipe.crashSignal)) await once(child, "exit");
  }
  async function restart(): Promise<void> {
    await kill();
    child = spawn(recipe.command, recipe.args, { cwd: recipe.folder, ...recipe.user });
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (chunk) => {
        log += chunk;
      });
    }
    await untilReady(child, recipe);
  }
  function cleanup(): void {
    cleanups.delete(cleanup);
    child?.kill(recipe.crashSignal);
    rmSync(recipe.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  cleanups.add(cleanup);
  await restart();
  const pid = (): number => child?.pid as number;
  return { url: recipe.url, pid, log: () => log, kill, restart, stop: () => kill().then(cleanup) };
}

function untilReady(child: ChildProcess, { command, readyMessage }: Recipe): Promise<void> {
  return new Promise((resolve, reject) => {
    let output = "";
    function read(chunk: Buffer): void {
      output += chunk;
      if (!output.includes(readyMessage)) return;
      for (const stream of [child.stdout, child.stderr]) stream?.off("data", read);
      resolve();
    }
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", read);
    child.once("error", (cause) => reject(new Error(`Cannot run ${command}. Is it installed?`, { cause })));
    child.once("exit", () => reject(new Error(`${command} stopped while starting:\n${output}`)));
  });
}

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
function postgresProgram(name: string): string {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a));
  return newestFirst.map((version) => join(DEBIAN_POSTGRES, version, "bin", name)).find(existsSync) ?? name;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser(): User {
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
