import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { MAX_DATES } from "../../src/calendar/working-time/day-lists.js";
import { LIMITS } from "../../src/contract/limits.js";
import { countBackslashes, countValues } from "../../src/core/json-text.js";

export interface Stage {
  consumerUrl: string;
  delivered(): number;
  /** Sends a request such as `GET /keys`, and throws unless it gets the status. */
  send(status: number, line: string, body?: unknown, headers?: Record<string, string>): Promise<string>;
}

type Case = (stage: Stage) => Promise<unknown>;
type Shape = (bytes: number) => unknown;

export const CRON_SECRET = randomUUID();
const SECRET = `whsec_${"A".repeat(44)}`;
const CONTENT_BYTES = LIMITS.contentBytes - 100;
const ITEM_BYTES = Math.floor(LIMITS.requestBytes / LIMITS.batchSize) - 150;
const JUNK = `{"schedules":[${"{},".repeat(LIMITS.requestBytes / 3 - 10)}{}]}`;

const fill = (bytes: number, item: unknown): unknown[] =>
  Array(Math.floor(bytes / (JSON.stringify(item).length + 1)) - 1).fill(item);

/** JSON of about so many bytes, each costly in its own way. */
const SHAPES = {
  text: (bytes) => ({ text: "x".repeat(bytes - 20) }),
  // One such character doubles the size of any string that holds it.
  "wide text": (bytes) => ({ text: `語${"x".repeat(bytes - 20)}` }),
  // Each further layer of JSON doubles the escapes.
  quotes: (bytes) => `語${'"'.repeat(bytes / 2 - 10)}`,
  "empty objects": (bytes) => fill(bytes, {}),
  "nested arrays": (bytes) => fill(bytes, JSON.parse(`${"[".repeat(60)}${"]".repeat(60)}`)),
} satisfies Record<string, Shape>;

function schedules(count: number, fields: object, prefix: string = randomUUID()): object[] {
  return Array.from({ length: count }, (_, n) => ({
    workflow_id: "job",
    run_at: "1d",
    key: `${prefix}:${n}`,
    ...fields,
  }));
}

/** Adds spaces up to the largest request. */
function padded(body: object): string {
  const json = JSON.stringify(body);
  return `${json.slice(0, -1)}${" ".repeat(LIMITS.requestBytes - Buffer.byteLength(json))}}`;
}

/** How many of these one request holds, with twelve values to spare around each. */
function mostInRequest(item: unknown): number {
  const json = JSON.stringify(item);
  return Math.floor(
    Math.min(
      LIMITS.requestBytes / Buffer.byteLength(json),
      LIMITS.requestValues / (countValues(json) + 12),
      LIMITS.requestBackslashes / countBackslashes(json),
    ),
  );
}

/** As much of this shape as each item of a full batch can hold. The rest of the item is text. */
function largestItem(shape: Shape): object {
  let bytes = ITEM_BYTES;
  while (mostInRequest(shape(bytes)) < LIMITS.batchSize) bytes -= 2;
  return { params: shape(bytes), task_text: "x".repeat(ITEM_BYTES - bytes) };
}

async function createLargest({ send }: Stage, all: object[]): Promise<void> {
  const size = Math.min(...all.map(mostInRequest));
  for (let start = 0; start < all.length; start += size) {
    await send(201, "POST /schedules/batch", { schedules: all.slice(start, start + size) });
  }
}

function casesOf(name: string, shape: Shape): [string, Case][] {
  const batch: Case = async ({ send }) => {
    const body = { schedules: schedules(LIMITS.batchSize, largestItem(shape)) };
    const headers = { "idempotency-key": randomUUID() };
    await send(201, "POST /schedules/batch", body, headers);
    await send(201, "POST /schedules/batch", body, headers);
    await send(201, "POST /schedules/batch", { schedules: body.schedules.map((each) => ({ ...each, priority: 1 })) });
    await send(200, "GET /schedules?limit=500");
  };
  const largest: Case = async (stage) => {
    const { send } = stage;
    const [first = {}, ...others] = schedules(31, { params: shape(CONTENT_BYTES) });
    const { id } = JSON.parse(await send(201, "POST /schedules", padded(first)));
    await send(200, `PATCH /schedules/${id}`, padded({ ...first, label: "Edited" }));
    await createLargest(stage, others);
    await send(200, "GET /schedules?limit=500");
    await send(200, `GET /export/schedules?limit=500&after=${id}`);
  };
  const sync: Case = async ({ send }) => {
    const schedule = { cron: "@yearly", ...largestItem(shape) };
    for (const timeout_secs of [10, 20]) {
      const entry = { ...schedule, priority: timeout_secs, metadata: { timeout_secs } };
      const workflows = Array.from({ length: LIMITS.batchSize }, (_, n) => ({
        id: `w${n}`,
        timeout_secs,
        schedule: entry,
      }));
      await send(200, "PUT /apps/shop", { url: "https://shop.example.com/", secret: SECRET, workflows });
    }
    await send(204, "DELETE /apps/shop");
  };
  const reconcile: Case = async ({ send }) => {
    const set = `/workflows/set-${randomUUID()}`;
    await send(200, `PUT ${set}`, { url: "https://set.example.com/" });
    for (const [priority, outcome] of ["created", "updated"].entries()) {
      const { since } = JSON.parse(await send(200, `GET ${set}/reconcile`));
      const fields = { cron: "@yearly", timezone: "UTC", ...largestItem(shape), metadata: { priority } };
      const rows = Array.from({ length: LIMITS.batchSize }, (_, n) => ({ key: `${set.slice(-12)}:${n}`, ...fields }));
      const { results } = JSON.parse(await send(200, `POST ${set}/reconcile`, { since, rows }));
      const done = results.filter((result: { outcome: string }) => result.outcome === outcome).length;
      if (done !== rows.length) throw new Error(`only ${done} rows were ${outcome}`);
    }
    const { since, members } = JSON.parse(await send(200, `GET ${set}/reconcile`));
    const ids = members.slice(0, LIMITS.bulkPageSize).map(({ id }: { id: number }) => id);
    await send(200, `POST ${set}/reconcile/cancel`, { since, ids });
  };
  return [
    [`${name}: the largest reconcile, changed and cancelled`, reconcile],
    [`${name}: the largest batch, its repeat, its upsert and a list`, batch],
    [`${name}: 256 KiB in a create, an edit, a batch, a list and an export`, largest],
    [`${name}: the largest app, changed and deleted`, sync],
  ];
}

export const CASES: Record<string, Case> = {
  async "4.5 MB of {} to every route that takes a body"({ send }) {
    const { key } = JSON.parse(await send(201, "POST /keys", { name: "reader", permissions: ["schedules:read"] }));
    await send(403, "POST /schedules/batch", JUNK, { authorization: `Bearer ${key}` });
    const { paths } = JSON.parse(await send(200, "GET /openapi.json"));
    for (const [path, operations] of Object.entries<object>(paths)) {
      for (const method of Object.keys(operations).filter((each) => each !== "get")) {
        await send(
          path.startsWith("/callbacks") ? 401 : 413,
          `${method.toUpperCase()} ${path.replace("{id}", "1")}`,
          JUNK,
        );
      }
    }
    await send(413, "POST /api/schedules", JUNK);
  },

  async "the most values that a request may hold"({ send }) {
    const params = Array(LIMITS.requestValues - LIMITS.requestFieldValues - 10).fill({});
    const items = Array.from({ length: LIMITS.requestFieldValues / 2 - 10 }, (_, n) => ({ [`field${n}`]: 0 }));
    await send(400, "POST /schedules/batch", { schedules: items, params });
    await send(400, "POST /keys", { name: "k", permissions: Array(LIMITS.requestFieldValues - 10).fill(0), params });
    const rows = Array(LIMITS.batchSize).fill({ key: "k", tags: Array(95).fill(0), params: Array(195).fill({}) });
    await send(200, "POST /workflows/job/reconcile", { since: 0, rows });
    for (const schedule of [items.slice(0, 47), Array(95).fill(0)]) {
      await send(400, "PUT /apps/shop", { workflows: Array(LIMITS.batchSize).fill({ schedule }), params });
    }
  },

  async "the most that /mcp reads"({ send }) {
    const params = { name: "schedule", arguments: { params: fill(2 * 1024 * 1024 - 200, {}) } };
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    await send(200, "POST /mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }, headers);
  },

  async "500 workflows with 8 KiB of headers, listed and exported"({ send }) {
    const headers = { "x-token": "x".repeat(8000) };
    const workflows = Array.from({ length: LIMITS.pageSize }, (_, n) => ({ id: `w${n}`, headers }));
    await send(200, "PUT /apps/shop", { url: "https://shop.example.com/", secret: SECRET, workflows });
    await send(200, "GET /workflows?limit=500");
    await send(200, "GET /export/workflows?limit=500");
    await send(204, "DELETE /apps/shop");
  },

  async "the largest app that merges can make, deleted"({ send }) {
    const app = { url: "https://shop.example.com/", secret: SECRET };
    const perPart = Math.floor(LIMITS.requestBytes / LIMITS.contentBytes);
    const entry = { cron: "@yearly", params: SHAPES["wide text"](CONTENT_BYTES) };
    const schedule = Array.from({ length: perPart }, (_, n) => ({ ...entry, id: `e${n}` }));
    for (const [part, status] of [200, 200, 200, 413].entries()) {
      await send(status, "PUT /apps/shop?merge=true", { ...app, workflows: [{ id: `w${part}`, schedule }] });
    }
    await send(204, "DELETE /apps/shop");
  },

  async "the longest holiday feed, agenda and backfill"({ send }) {
    const event = "BEGIN:VEVENT\nDTSTART;VALUE=DATE:20311225\nEND:VEVENT\n";
    const ics = `BEGIN:VCALENDAR\n${event.repeat(Math.floor(999_000 / event.length))}END:VCALENDAR`;
    await send(200, "PUT /calendars/feed", { ics });
    const hourly = { workflow_id: "held", tenant_id: "agenda", cron: "0 * * * *", timezone: "UTC" };
    await send(200, "PUT /workflows/held", { url: "https://held.example.com/" });
    await send(200, "POST /workflows/held/pause");
    const yearly = Array(LIMITS.batchSize).fill({ ...hourly, cron: "@yearly" });
    for (let batch = 0; batch < 10; batch++) await send(201, "POST /schedules/batch", { schedules: yearly });
    await send(200, "GET /occurrences?tenant_id=agenda&limit=500&to=2099-01-01T00:00:00Z");
    const { id } = JSON.parse(await send(201, "POST /schedules", { ...hourly, cron: "* * * * *" }));
    const [from, to] = [LIMITS.backfillSize, 0.5].map((minutes) => new Date(Date.now() - minutes * 60_000));
    await send(202, `POST /schedules/${id}/backfill`, { from, to });
  },

  async "1,000 schedules on the largest calendar, upserted and changed in bulk"({ send }) {
    const everyOtherDay = Array.from({ length: MAX_DATES }, (_, n) => new Date(Date.UTC(2030, 0, 1 + 2 * n)));
    await send(200, "PUT /calendars/largest", { holidays: everyOtherDay.map((day) => day.toISOString().slice(0, 10)) });
    const fields = { run_at: undefined, cron: "@daily", timezone: "UTC", calendar_id: "largest", user_id: "calendar" };
    for (const priority of [0, 1]) {
      await send(201, "POST /schedules/batch", {
        schedules: schedules(LIMITS.batchSize, { ...fields, priority }, "day"),
      });
    }
    for (const action of ["pause", "resume"])
      await send(200, "POST /schedules/bulk", { action, filter: { user_id: "calendar" } });
  },

  ...Object.fromEntries(Object.entries(SHAPES).flatMap(([name, shape]) => casesOf(name, shape))),

  async "a small batch over 300 keys that hold 256 KiB each, and bulk changes to them"(stage) {
    const { send } = stage;
    await createLargest(stage, schedules(300, { user_id: "u", params: SHAPES["wide text"](CONTENT_BYTES) }, "large"));
    for (const action of ["pause", "resume"])
      await send(200, "POST /schedules/bulk", { action, filter: { user_id: "u" } });
    await send(413, "GET /api/schedules");
    await send(413, "POST /schedules/batch", {
      schedules: schedules(300, { user_id: "u", if_exists: "keep" }, "large"),
    });
    await send(201, "POST /schedules/batch", { schedules: schedules(300, { user_id: "u" }, "large") });
  },

  async "a burst of 300 × 256 KiB in one second, each answered with 64 KiB, and its history"(stage) {
    const { send, delivered } = stage;
    const all = schedules(300, { workflow_id: "burst", run_at: "1s" }, "burst");
    const shapes = [SHAPES["wide text"](CONTENT_BYTES), SHAPES.quotes(CONTENT_BYTES)];
    await send(200, "PUT /workflows/burst", { url: stage.consumerUrl });
    await send(200, "POST /workflows/burst/pause");
    await createLargest(
      stage,
      all.map((each, n) => ({ ...each, params: shapes[n % shapes.length] })),
    );
    await sleep(3000);
    await send(200, "POST /workflows/burst/resume");
    for (let waited = 0; JSON.parse(await send(200, "GET /executions?status=success&limit=1")).total < 300; waited++) {
      // On a busy machine a claim may time out, and only a tick finds its rows again.
      if (waited % 20 === 19)
        void send(200, "POST /engine/tick", undefined, { authorization: `Bearer ${CRON_SECRET}` }).catch(() => {});
      if (waited === 120) throw new Error(`only ${delivered()} of 300 were delivered`);
      await sleep(1000);
    }
    await send(200, "GET /executions?limit=500");
  },
};
