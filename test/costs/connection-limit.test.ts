import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, it, vi } from "vitest";
import { type Runtime, startRuntime } from "../../scripts/rig/runtime.js";
import { SENDER_CLASS } from "../../src/engine/durable-objects.js";
import { type Handler, type Listener, listenForRequests } from "../../src/local/loopback.js";

// Fetches each address of the body at once, and reads the answers whole. With `object`, the Durable Object of that name does.
const WORKER = `async function fetchAll(request, env) {
  const calls = (await request.json()).map(({ url, object, body, abortAfterMs }) => {
    const init = { method: "POST", body: JSON.stringify(body), signal: abortAfterMs && AbortSignal.timeout(abortAfterMs) };
    const answer = object ? env.TICKLESS_SENDER.getByName(object).fetch(request.url, init) : fetch(url, init);
    return answer.then((response) => response.text(), (error) => error.name);
  });
  return Response.json(await Promise.all(calls));
}
export default { fetch: fetchAll };
export class TicklessSender { fetch(request) { return fetchAll(request); } }`;

let runtime: Runtime;
let server: Listener<Handler>;
let held: (() => void)[];

beforeAll(async () => {
  runtime = await startRuntime({ script: WORKER, objects: [SENDER_CLASS] });
  server = await listenForRequests();
  server.serve(async ({ url }) => {
    const released = new Promise<void>((resolve) => held.push(resolve));
    if (!url.endsWith("/body")) return released.then(() => new Response("ok"));
    const start = async (stream) => [stream.enqueue(Buffer.from("ok")), await released, stream.close()];
    return new Response(new ReadableStream({ start }));
  });
});
afterAll(() => Promise.all([runtime.close(), server.close()]));
beforeEach(() => {
  held = [];
});

const calls = (count: number, path = "/headers") => Array.from({ length: count }, () => ({ url: server.url + path }));
const invoke = async (body: object[]) =>
  (await fetch(runtime.url, { method: "POST", body: JSON.stringify(body) })).json();

/** Waits for so many requests, sees that no more follow, and lets them go. */
async function release(count: number) {
  await vi.waitFor(() => expect(held.length).toBeGreaterThanOrEqual(count), 20_000);
  await sleep(200);
  expect(held).toHaveLength(count);
  for (const answer of held.splice(0)) answer();
}

it("queues an invocation's seventh request, and drops one that is aborted in the queue", async () => {
  const answers = invoke([...calls(6), { ...calls(1)[0], abortAfterMs: 1 }, ...calls(8)]);
  for (const count of [6, 6, 2]) await release(count);
  expect((await answers).filter((answer) => answer !== "ok")).toEqual(["TimeoutError"]);
});

it("counts a connection only until its headers have come", async () => {
  const answers = invoke(calls(20, "/body"));
  await release(20);
  expect(await answers).toHaveLength(20);
});

it("gives each Durable Object six of its own, which its calls share", async () => {
  const answers = invoke(["a", "a", "b", "b"].map((object) => ({ object, body: calls(4) })));
  for (const count of [12, 4]) await release(count);
  expect(await answers).toHaveLength(4);
});
