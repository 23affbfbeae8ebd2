// The process that all contenders send to, each under a path of its own name.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { Webhook } from "standardwebhooks";
import { serveParent } from "./child.js";

const VERIFY_ONE_IN = 50;

/** How long an answer takes: each time in the range equally often, and in the same order for every contender. */
export type AnswerMs = readonly [least: number, most: number];

export interface Addresses {
  url: string;
  /** Another origin, which never answers. */
  hangingUrl: string;
}

/** From one contender, since its last reset. */
export interface Received {
  /** When each execution was due, and when it first came. */
  arrivals: [due: number, at: number][];
  duplicates: number;
  verified: number;
  wrongSignatures: number;
  peakInFlight: number;
}

interface Channel {
  received: Received;
  answerMs: AnswerMs;
  inFlight: number;
  ids: Set<unknown>;
}

const channels = new Map<string, Channel>();
let verifier: Webhook;
let hanging = 0;

function record({ received, ids }: Channel, { headers }: IncomingMessage, body: Buffer, at: number): void {
  if (ids.size % VERIFY_ONE_IN === 0) {
    try {
      verifier.verify(body, headers as Record<string, string>);
      received.verified++;
    } catch {
      received.wrongSignatures++;
    }
  }
  for (const { execution_id, scheduled_for } of executionsIn(headers, body)) {
    if (ids.has(execution_id)) received.duplicates++;
    else received.arrivals.push([Date.parse(scheduled_for), at]);
    ids.add(execution_id);
  }
}

/** A single webhook is not parsed, because the receiver shares the machine with the contender. */
function executionsIn(headers: IncomingHttpHeaders, body: Buffer): { execution_id: unknown; scheduled_for: string }[] {
  const [, type, scheduled_for = ""] = /"type":"(.*?)","timestamp":"(.*?)"/.exec(body.toString("latin1", 0, 100)) ?? [];
  if (type === "schedule.batch") return JSON.parse(body.toString()).data.executions;
  return [{ execution_id: headers["webhook-id"], scheduled_for }];
}

const consume: RequestListener = (request, response) => {
  const at = Date.now();
  const channel = channelOf(request.url?.slice(1) ?? "");
  channel.received.peakInFlight = Math.max(channel.received.peakInFlight, ++channel.inFlight);
  const chunks: Buffer[] = [];
  function answer(): void {
    channel.inFlight--;
    response.end("ok");
  }
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    record(channel, request, Buffer.concat(chunks), at);
    const [least, most] = channel.answerMs;
    // Answered on the spot, requests that came together would never count as being in flight together.
    if (most === 0) setImmediate(answer);
    else setTimeout(answer, least + ((channel.ids.size * 1117) % (most - least + 1)));
  });
};

const hang: RequestListener = (request) => {
  hanging++;
  request.resume().socket.once("close", () => hanging--);
};

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer({ keepAliveTimeout: 0 }, listener);
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const channelOf = (name: string): Channel => channels.get(name) as Channel;

const methods = {
  async listen(secret: string): Promise<Addresses> {
    verifier = new Webhook(secret);
    return { url: await listen(consume), hangingUrl: await listen(hang) };
  },
  reset({ name, answerMs }: { name: string; answerMs: AnswerMs }): void {
    const received = { arrivals: [], duplicates: 0, verified: 0, wrongSignatures: 0, peakInFlight: 0 };
    channels.set(name, { received, answerMs, inFlight: 0, ids: new Set() });
  },
  count: (name: string): number => channelOf(name).received.arrivals.length,
  inFlight: (name: string): number => channelOf(name).inFlight,
  read: (name: string): Received => channelOf(name).received,
  hanging: (): number => hanging,
};

export type Receiver = typeof methods;
serveParent(methods);
