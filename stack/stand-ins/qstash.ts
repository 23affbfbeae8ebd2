import { Hono } from "hono";
import { z } from "zod";
import { type Clock, systemClock } from "../../src/engine/clock.js";
import { DAY_MS, type Message, Refusal, readableContent, readMessage } from "./qstash-message.js";
import { MessageQueue } from "./qstash-queue.js";
import { Schedules } from "./qstash-schedules.js";
import { hasBearerToken, parseJson, type StandIn } from "./stand-in.js";

const DEDUPLICATION_MS = 10 * 60_000;

const batchSchema = z.array(
  z.object({
    destination: z.string(),
    headers: z.record(z.string(), z.string()).default({}),
    body: z.string().default(""),
  }),
);

export interface QstashOptions {
  token: string;
  currentSigningKey: string;
  nextSigningKey: string;
  clock?: Clock;
  /** The time in signatures. By default, the clock's. */
  signatureTime?: () => number;
  /** Sends the deliveries. */
  fetch?: typeof fetch;
  /** Deliveries in flight at once; 100 by default. */
  parallelism?: number;
  /** Publishes, retries and schedule firings per UTC day, past which a publish gets 429. Unlimited by default. */
  dailyQuota?: number;
  /**
   * Refuses a `Not-Before` that has passed, since QStash does not say what it does with one. This suits a virtual clock:
   * in real time, one can pass on the way.
   */
  refusesPastTimes?: boolean;
}

/** QStash, as @upstash/qstash calls it. Messages and schedules are kept in memory. */
export function createQstashStandIn(options: QstashOptions): StandIn & { close(): void } {
  const { clock = systemClock, fetch = globalThis.fetch, parallelism = 100, dailyQuota = Infinity } = options;
  const quota = createQuota(clock, dailyQuota);
  const { currentSigningKey: signingKey, signatureTime = () => clock.now() } = options;
  const queue = new MessageQueue({
    clock,
    fetch,
    signingKey,
    signatureTime,
    parallelism,
    onRetry: () => quota.spend(1),
  });
  const schedules = new Schedules(clock, (message) => quota.spend(1) && queue.add(message));
  const recent = new Map<string, { messageId: string; until: number }>();

  function publish(messages: Message[]): { messageId: string; url: string; deduplicated?: true }[] {
    if (options.refusesPastTimes && messages.some(({ notBefore }) => notBefore < clock.now())) {
      throw new Refusal(400, "upstash-not-before is in the past");
    }
    if (!quota.spend(messages.length)) throw quota.refusal();
    for (const [id, { until }] of recent) {
      if (until > clock.now()) break;
      recent.delete(id);
    }
    return messages.map((message) => {
      const { url, deduplicationId } = message;
      const first = deduplicationId && recent.get(deduplicationId);
      if (first) return { messageId: first.messageId, url, deduplicated: true };
      const messageId = queue.add(message);
      if (deduplicationId) recent.set(deduplicationId, { messageId, until: clock.now() + DEDUPLICATION_MS });
      return { messageId, url };
    });
  }

  async function messageOf(request: Request): Promise<Message> {
    const destination = request.url.replace(/^.*?\/v2\/\w+\//, "");
    return readMessage(destination, request.headers, await request.text(), clock.now());
  }

  const app = new Hono().basePath("/v2");
  app.post("/publish/*", async (c) => {
    const [reply] = publish([await messageOf(c.req.raw)]);
    return c.json(reply, reply?.deduplicated ? 202 : 201);
  });
  app.post("/batch", async (c) => {
    // QStash's specification lists no other type for a batch.
    if (!c.req.header("content-type")?.startsWith("application/json")) {
      throw new Refusal(400, "the Content-Type must be application/json");
    }
    const { data: items } = batchSchema.safeParse(parseJson(await c.req.text()));
    if (!items) throw new Refusal(400, "the body must be an array of {destination, headers, body}");
    const now = clock.now();
    return c.json(
      publish(items.map((item) => readMessage(item.destination, new Headers(item.headers), item.body, now))),
    );
  });
  app.get("/messages/:id", (c) => {
    const message = found(queue.get(c.req.param("id")));
    const { messageId, url, method, maxRetries, notBefore, createdAt } = message;
    return c.json({ messageId, url, method, maxRetries, notBefore, createdAt, ...readableContent(message) });
  });
  app.delete("/messages/:id", (c) => c.json({ cancelled: Number(found(queue.cancel(c.req.param("id")))) }));
  app.delete("/messages", (c) => {
    const ids = c.req.queries("messageIds") ?? queue.ids();
    return c.json({ cancelled: ids.filter((id) => queue.cancel(id)).length });
  });
  app.post("/schedules/*", async (c) => {
    const message = await messageOf(c.req.raw);
    const cron = c.req.header("upstash-cron") ?? "";
    return c.json({ scheduleId: schedules.put(cron, message, c.req.header("upstash-schedule-id")) });
  });
  app.get("/schedules", (c) => c.json(schedules.list()));
  app.get("/schedules/:id", (c) => c.json(found(schedules.get(c.req.param("id")))));
  app.delete("/schedules/:id", (c) => {
    schedules.delete(c.req.param("id"));
    return c.json({});
  });
  app.get("/keys", (c) => c.json({ current: options.currentSigningKey, next: options.nextSigningKey }));
  app.get("/globalParallelism", (c) => c.json({ parallelismMax: parallelism, parallelismCount: queue.inFlight }));
  app.notFound((c) => c.json({ error: "not found" }, 404));
  app.onError((error) => Response.json({ error: error.message }, error instanceof Refusal ? error : { status: 500 }));

  return {
    async fetch(request: Request): Promise<Response> {
      if (hasBearerToken(request, options.token)) return app.fetch(request);
      return Response.json({ error: "unable to authenticate: invalid token" }, { status: 401 });
    },
    close(): void {
      for (const { scheduleId } of schedules.list()) schedules.delete(scheduleId);
      for (const messageId of queue.ids()) queue.cancel(messageId);
    },
  };
}

function found<T>(value: T | undefined | false): T {
  if (!value) throw new Refusal(404, "not found");
  return value;
}

function createQuota(clock: Clock, limit: number): { spend(count: number): boolean; refusal(): Refusal } {
  let resetsAt = 0;
  let spent = 0;
  return {
    spend(count) {
      if (clock.now() >= resetsAt) {
        resetsAt = (Math.floor(clock.now() / DAY_MS) + 1) * DAY_MS;
        spent = 0;
      }
      if (spent + count > limit) return false;
      spent += count;
      return true;
    },
    refusal: () =>
      new Refusal(429, "daily ratelimit exceeded", {
        "ratelimit-limit": String(limit),
        "ratelimit-remaining": String(limit - spent),
        "ratelimit-reset": String(resetsAt / 1000),
      }),
  };
}
