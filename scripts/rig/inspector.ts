import { once } from "node:events";
import { WebSocket } from "undici";

export interface Inspector {
  /** Sends a command of the Chrome DevTools Protocol. */
  send<Result>(method: string, params?: object): Promise<Result>;
  /** Of the whole isolate, with its buffers, and with any garbage not yet collected. */
  heapBytes(): Promise<number>;
  close(): void;
}

interface HeapUsage {
  usedSize: number;
  embedderHeapUsedSize: number;
  backingStorageSize: number;
}

export async function openInspector(url: string): Promise<Inspector> {
  const socket = new WebSocket(url);
  const waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  let sent = 0;
  socket.addEventListener("message", ({ data }) => {
    const { id, result, error } = JSON.parse(data);
    if (error) waiting.get(id)?.reject(new Error(`workerd's inspector refused: ${error.message}`));
    else waiting.get(id)?.resolve(result as never);
    waiting.delete(id);
  });
  socket.addEventListener("close", () => {
    for (const { reject } of waiting.values()) reject(new Error("workerd's inspector has closed."));
  });
  await once(socket, "open", { signal: AbortSignal.timeout(30_000) });

  function send<Result>(method: string, params: object = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (socket.readyState !== WebSocket.OPEN) throw new Error("workerd's inspector has closed.");
      waiting.set(++sent, { resolve, reject });
      socket.send(JSON.stringify({ id: sent, method, params }));
    });
  }
  return {
    send,
    async heapBytes(): Promise<number> {
      const usage = await send<HeapUsage>("Runtime.getHeapUsage");
      return usage.usedSize + usage.embedderHeapUsedSize + usage.backingStorageSize;
    },
    close: () => socket.close(),
  };
}
