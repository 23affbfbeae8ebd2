import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/engine/clock.js";
import { exchange } from "../../src/engine/delivery/answer.js";
import { finalResponse } from "../../src/engine/delivery/interim.js";
import { serveGroup } from "../../src/engine/delivery/senders/serve.js";
import { createGuardedFetch } from "../../src/hosts/node-fetch.js";

/** A 103 as workerd gives it: the rest of the connection is its body. */
function hintsThen(rest, { staysOpen = true } = {}) {
  const body = new ReadableStream({
    start(controller) {
      for (let at = 0; at < rest.length; at += 7) controller.enqueue(Buffer.from(rest.slice(at, at + 7), "latin1"));
      if (!staysOpen) controller.close();
    },
  });
  return Object.defineProperty(new Response(body), "status", { value: 103 });
}

const zipped = gzipSync("done").toString("latin1");

test.each([
  ["HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndone", 200, "done"],
  ["HTTP/1.1 500 No\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nd\r\n3;x\r\none\r\n0\r\n\r\n", 500, "done"],
  [`HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: ${zipped.length}\r\n\r\n${zipped}`, 200, "done"],
  ["HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n", 204, ""],
])("case %# gives the answer that follows the hints, though the connection stays open", async (rest, status, text) => {
  const response = await finalResponse(hintsThen(rest));
  expect([response.status, await response.text()]).toEqual([status, text]);
});

test("hints with no answer after them, or with an endless head, are a failure", async () => {
  await expect(finalResponse(hintsThen("", { staysOpen: false }))).rejects.toThrow("no whole answer");
  await expect(finalResponse(hintsThen("HTTP/1.1 103\n\n".repeat(6000)))).rejects.toThrow("no whole answer");
  await expect(finalResponse(hintsThen("<html>\n"))).rejects.toThrow("not HTTP");
});

test("a drain and a sender object both report the answer after the hints", async () => {
  const host = { clock: systemClock, fetch: async () => hintsThen("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndone") };
  const request = { url: "https://hooks.test/", method: "POST", deadline: Date.now() + 60_000, timeoutMs: 5000 };
  const answer = await exchange({ ...host, meter: { spend() {} } }, request.url, request, request.timeoutMs);
  expect(answer).toMatchObject({ status: 200, text: "done", isComplete: true });
  const events = await serveGroup(host, new Request(request.url, { method: "POST", body: JSON.stringify([request]) }));
  expect(JSON.parse(await events.text())).toMatchObject({ status: 200, isLast: true, isCut: false });
});

test("Node and workerd both see a real server's answer after its hints", async () => {
  const server = createServer((_, response) => {
    response.writeEarlyHints({ link: "</a.css>; rel=preload; as=style" });
    response.write("do");
    response.end("ne");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/`;
  const onNode = await createGuardedFetch([])(url, { method: "POST" });
  expect([onNode.status, await onNode.text()]).toEqual([200, "done"]);

  const contents = `import { finalResponse } from "./src/engine/delivery/interim.js";
    export default { async fetch() {
      const response = await finalResponse(await fetch(${JSON.stringify(url)}, { method: "POST" }));
      return Response.json([response.status, await response.text()]);
    } };`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    format: "esm",
    write: false,
  });
  const worker = new Miniflare({
    cf: false,
    modules: true,
    compatibilityDate: "2025-06-01",
    script: outputFiles[0].text,
  });
  onTestFinished(() => worker.dispose());
  expect(await (await worker.dispatchFetch("http://localhost/")).json()).toEqual([200, "done"]);
});
