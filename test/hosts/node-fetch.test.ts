import { lookup } from "node:dns/promises";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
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
