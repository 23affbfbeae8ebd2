// Calls between the benchmark and the processes that it starts.
import { fork } from "node:child_process";
import { once } from "node:events";

type Methods = Record<string, (argument: never) => unknown>;

export interface Child<Served extends Methods> {
  pid: number;
  /** One call at a time. */
  call<Name extends keyof Served>(
    name: Name,
    ...argument: Parameters<Served[Name]>
  ): Promise<Awaited<ReturnType<Served[Name]>>>;
  close(): Promise<void>;
}

export async function startChild<Served extends Methods>(file: URL, execPath?: string): Promise<Child<Served>> {
  const child = fork(file, { execPath, execArgv: ["--import", import.meta.resolve("tsx")] });
  const exited = once(child, "exit");
  const died = exited.then(() => Promise.reject(new Error(`${file.pathname} has ended. Its output is above.`)));
  const nextMessage = async () => (await Promise.race([once(child, "message"), died]))[0];
  await nextMessage();
  return {
    pid: child.pid as number,
    async call(name, ...[argument]) {
      child.send({ name, argument });
      return (await nextMessage()).result;
    },
    async close(): Promise<void> {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** A method that throws ends the process, which the parent notices. So does the parent's own end. */
export function serveParent(methods: Methods): void {
  process.on("message", async ({ name, argument }: { name: string; argument: never }) => {
    process.send?.({ result: await methods[name]?.(argument) });
  });
  process.on("disconnect", () => process.exit());
  process.send?.("ready");
}
