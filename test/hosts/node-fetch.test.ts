import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { isPublicAddress } from "../../src/core/destination.js";
import { describeError } from "../../src/engine/log.js";
import { createGuardedFetch } from "../../src/hosts/node-fetch.js";
import { listenForRequests } from "../../src/local/loopback.js";

// Names resolve only as a test says, and only to loopback, so even a broken guard reaches nothing but this server.
vi.mock("node:dns/promises", () => ({ lookup: vi.fn() }));
vi.mock("../../src/core/destination.js", { spy: true });

const server = await listenForRequests();
const url = `http://hooks.test:${server.port}/hook`;
let hosts = [];
server.serve((request) => {
  hosts.push(request.headers.get("host"));
  return new Response("moved", { status: 302, headers: { location: server.url, connection: "close" } });
});
afterAll(server.close);
beforeEach(() => {
  hosts = [];
  vi.resetAllMocks();
});

const resolveOnceTo = (...addresses) =>
  lookup.mockResolvedValueOnce(addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 })));
const treatServerAsPublic = () => isPublicAddress.mockImplementation((address) => address === "127.0.0.1");
const send = (fetch) => fetch(url, { method: "POST", redirect: "manual" }).then(({ status }) => status, describeError);

test.each(["127.0.0.1", "::ffff:127.0.0.1"])("a name that resolves to %s is not connected to", async (address) => {
  resolveOnceTo(address);
  const error = await send(createGuardedFetch(["other.test"]));
  expect(error).toMatch(/"hooks.test" resolves to an address that is not public.*TICKLESS_ALLOWED_PRIVATE_HOSTS/);
  expect(error).not.toContain("127.0.0.1");
  expect(hosts).toEqual([]);
});

test("an allowed host is exempt, and its redirect is not followed", async () => {
  resolveOnceTo("127.0.0.1");
  expect(await send(createGuardedFetch(["hooks.test"]))).toBe(302);
  expect(hosts).toEqual([`hooks.test:${server.port}`]);
});

test("one private address among public ones refuses the name", async () => {
  treatServerAsPublic();
  resolveOnceTo("127.0.0.1", "::ffff:127.0.0.1");
  expect(await send(createGuardedFetch([]))).toContain("not public");
  expect(hosts).toEqual([]);
});

test("each connection uses its one checked lookup, so a name that turns private is refused", async () => {
  treatServerAsPublic();
  const fetch = createGuardedFetch([]);
  resolveOnceTo("127.0.0.1");
  resolveOnceTo("::ffff:127.0.0.1");
  expect(await send(fetch)).toBe(302);
  expect(await send(fetch)).toContain("not public");
  expect(hosts).toHaveLength(1);
  expect(lookup).toHaveBeenCalledTimes(2);
});

test("a name that does not resolve fails with the resolver's reason", async () => {
  lookup.mockRejectedValueOnce(new Error("getaddrinfo ENOTFOUND hooks.test"));
  expect(await send(createGuardedFetch([]))).toContain("ENOTFOUND hooks.test");
});

/** Sends one request to a server of this test, which answers through Node's own API. */
async function exchangeWith(answer, init = {}) {
  const consumer = createServer(answer);
  await once(consumer.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void consumer.close().closeAllConnections());
  return createGuardedFetch([])(`http://127.0.0.1:${consumer.address().port}/a?b=c`, { method: "POST", ...init });
}

test("the request arrives as it was given, and the answer keeps its status, repeated headers and text", async () => {
  const response = await exchangeWith(
    async (request, response) => {
      response.writeEarlyHints({ link: "</a.css>; rel=preload" });
      response.writeHead(503, { "x-many": ["a", "b"] });
      response.end(JSON.stringify([request.url, request.headers["webhook-id"], await text(request)]));
    },
    { headers: { "webhook-id": "exe_1" }, body: "grüß 🎉" },
  );
  expect([response.status, response.headers.get("x-many")]).toEqual([503, "a, b"]);
  expect(await response.json()).toEqual(["/a?b=c", "exe_1", "grüß 🎉"]);
});

test.each([204, 304, 999])("an answer of %i has its status", async (status) => {
  expect((await exchangeWith((_, response) => response.writeHead(status).end())).status).toBe(status);
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])("an answer in %s is decoded", async (encoding, compress) => {
  const answer = (_, response) => response.writeHead(200, { "content-encoding": encoding }).end(compress("done"));
  expect(await (await exchangeWith(answer)).text()).toBe("done");
});

test("a flood is hung up on once enough of it has been read", async () => {
  let closed: Promise<unknown>;
  const flood = (_, response) => {
    closed = once(response, "close");
    response.write(Buffer.alloc(8 << 20));
  };
  const reader = (await exchangeWith(flood)).body.getReader();
  for (let bytes = 0; bytes < 100_000; ) bytes += (await reader.read()).value.length;
  await reader.cancel();
  await closed;
});

test.each(["abort", "cancel"])("a body that never ends is hung up on by %s", async (way) => {
  const controller = new AbortController();
  let closed: Promise<unknown>;
  const drip = (_, response) => {
    closed = once(response, "close");
    response.write("half");
  };
  const reader = (await exchangeWith(drip, { signal: controller.signal })).body.getReader();
  expect((await reader.read()).value).toHaveLength(4);
  if (way === "cancel") await reader.cancel();
  else {
    controller.abort(new Error("too slow"));
    await expect(reader.read()).rejects.toThrow();
  }
  await closed;
});
