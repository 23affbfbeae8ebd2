// Calls between the benchmark and the processes that it starts.
import { fork } from "node:child_process";
import { once } from "node:events";

type Methods = Record<string, (argument: never) => unknown>;

export interface Child<Served extends Methods> {
  pid: number;
  call<Name extends keyof Served>(
    name: Name,
    ...argument: Parameters<Served[Name]>
  ): Promise<Awaited<ReturnType<Served[Name]>>>;
  close(): Promise<void>;
}

export async function startChild<Served extends Methods>(file: URL, execPath?: string): Promise<Child<Served>> {
  const execArgv = file.pathname.endsWith(".ts") ? ["--import", import.meta.resolve("tsx")] : [];
  const child = fork(file, { execPath, execArgv });
  // Each call listens for errors while it waits, and many contenders may be calling the receiver.
  child.setMaxListeners(0);
  const exited = once(child, "exit");
  const died = exited.then(() => Promise.reject(new Error(`${file.pathname} has ended. Its output is above.`)));
  await Promise.race([once(child, "message"), died]);
  let calls = 0;
  child.on("message", ({ id, result }: { id: number; result: unknown }) => child.emit(`answer ${id}`, result));
  return {
    pid: child.pid as number,
    async call(name, ...[argument]) {
      const id = ++calls;
      child.send({ id, name, argument });
      return (await Promise.race([once(child, `answer ${id}`), died]))[0];
    },
    async close(): Promise<void> {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** A method that throws ends the process, which the parent notices. So does the parent's own end. */
export function serveParent(methods: Methods): void {
  process.on("message", async ({ id, name, argument }: { id: number; name: string; argument: never }) => {
    process.send?.({ id, result: await methods[name]?.(argument) });
  });
  process.on("disconnect", () => process.exit());
  process.send?.("ready");
}
