import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { Agent, fetch as usualFetch } from "undici";
import { expect, it, onTestFinished, vi } from "vitest";
import { patientFetch } from "../../src/cli/patient-fetch.js";
import { commandLine } from "./support.js";

const undiciClock = createRequire(import.meta.url)("undici/lib/util/timers.js");

/** A server that answers each request after an hour of undici's own clock. */
async function slowServer() {
  const server = createServer((request, response) => {
    request.resume().on("end", () => {
      for (let minute = 0; minute < 60; minute++) undiciClock.tick(60_000);
      response.writeHead(400).end(JSON.stringify({ code: "42601", message: "answered after an hour" }));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

it("migrate waits for a statement that takes an hour, where the usual fetch hangs up", async () => {
  const host = await slowServer();
  // Node's own copy of undici has a clock that a test cannot move, so the installed one stands in for it.
  vi.stubGlobal("fetch", (url, init) => usualFetch(url, { ...init, dispatcher: new Agent() }));
  onTestFinished(() => void vi.unstubAllGlobals());
  await expect(fetch(`http://${host}`)).rejects.toMatchObject({ cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });

  const env = { DATABASE_URL: `postgres://user:password@${host}/tickless` };
  const { err } = await commandLine(undefined, { env, patientFetch })("migrate");
  expect(err).toContain("answered after an hour");
});
