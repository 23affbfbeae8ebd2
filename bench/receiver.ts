// The process that all contenders send to. /fast answers at once, /slow after 200 ms, and /hang never.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { Webhook } from "standardwebhooks";
import { serveParent } from "./child.js";

const VERIFY_ONE_IN = 50;
const SLOW_MS = 200;

/** Since the last reset. Requests to /hang count in nothing. */
export interface Received {
  /** When the first request under each id was due, and when it came. */
  arrivals: [due: number, at: number][];
  duplicates: number;
  verified: number;
  wrongSignatures: number;
  peakInFlight: number;
}

const nothing = (): Received => ({ arrivals: [], duplicates: 0, verified: 0, wrongSignatures: 0, peakInFlight: 0 });

let verifier: Webhook;
let received = nothing();
let inFlight = 0;
const ids = new Set<unknown>();

function record({ headers }: IncomingMessage, body: Buffer, at: number): void {
  if (ids.size % VERIFY_ONE_IN === 0) {
    try {
      verifier.verify(body, headers as Record<string, string>);
      received.verified++;
    } catch {
      received.wrongSignatures++;
    }
  }
  const [, due = ""] = /"timestamp":"(.*?)"/.exec(body.toString("latin1", 0, 100)) ?? [];
  if (ids.has(headers["webhook-id"])) received.duplicates++;
  else received.arrivals.push([Date.parse(due), at]);
  ids.add(headers["webhook-id"]);
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  if (request.url === "/hang") return void request.resume();
  const at = Date.now();
  received.peakInFlight = Math.max(received.peakInFlight, ++inFlight);
  const chunks: Buffer[] = [];
  function answer(): void {
    inFlight--;
    response.end("ok");
  }
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    record(request, Buffer.concat(chunks), at);
    // Answered on the spot, requests that came together would never count as being in flight together.
    if (request.url === "/slow") setTimeout(answer, SLOW_MS);
    else setImmediate(answer);
  });
});

const methods = {
  async listen(secret: string): Promise<string> {
    verifier = new Webhook(secret);
    await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  },
  reset(): void {
    received = nothing();
    ids.clear();
  },
  count: (): number => received.arrivals.length,
  read: (): Received => received,
};

export type Receiver = typeof methods;
serveParent(methods);
