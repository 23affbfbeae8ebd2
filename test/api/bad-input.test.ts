import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { isoAt, scenario } from "../support/scenario.js";

let stage: Awaited<ReturnType<typeof scenario>>;
const stored = () =>
  stage.world.sql(`select (select json_agg(s) from tickless.schedules s)::text as schedules,
    (select json_agg(e) from tickless.executions e)::text as executions,
    (select json_agg(w) from tickless.workflows w)::text as workflows, (select count(*) from tickless.api_keys) as keys`);

beforeAll(async () => {
  stage = await scenario({ ticks: false });
  await stage.create({ cron: "@daily" });
});
afterAll(() => stage.world.close());

async function refused(method: string, path: string, body: unknown, detail: RegExp, status = 400) {
  const before = await stored();
  const response = await stage.world.api(method, path, body, { raw: typeof body === "string" });
  expect(response.body).toMatchObject({ status, detail: expect.stringMatching(detail), server_time: isoAt(0) });
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  expect(response.body.detail.length).toBeLessThan(700);
  expect(await stored()).toEqual(before);
}

const nested = (depth: number) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);
const valid = { workflow_id: "job", cron: "@daily", timezone: "UTC" };

const BAD_FIELDS: [object, RegExp, number?][] = [
  [{ timeZone: "UTC" }, /^timeZone: unknown field. Did you mean "timezone"/],
  [{ cron: "61 * * * *" }, /^cron: .*61/],
  [{ cron: "0 0 30 2 *" }, /^cron: .*never/],
  [{ cron: "* ".repeat(5000) }, /^cron: is longer/],
  [{ cron: 5 }, /^cron: must be a JSON string; got 5/],
  [{ timezone: "Mars/Olympus" }, /^timezone: /],
  [{ timezone: null }, /^timezone: is required/],
  [{ cron: null, run_at: "2027-02-30 08:00" }, /^run_at: /],
  [{ cron: null, run_at: "03/04/2031" }, /^run_at: .*ambiguous/],
  [{ cron: null, run_at: "2020-01-01 08:00", timezone: "Asia/Tokyo" }, /^run_at: .*2027-03-01 09:00/],
  [{ cron: null }, /cron|run_at/],
  [{ cron: "@daily", every: "5m" }, /every|cron/],
  [{ workflow_id: "nope" }, /^workflow_id: there is no workflow "nope"/],
  [{ workflow_id: null }, /^workflow_id: is required/],
  [{ priority: 1e12 }, /^priority: must be a whole number from/],
  [{ max_retries: -1 }, /^max_retries: /],
  [{ max_retries: 1.5 }, /^max_retries: /],
  [{ overlap: "never" }, /^overlap: must be one of allow, skip, queue/],
  [{ label: "x".repeat(201) }, /^label: is longer than 200/],
  [{ label: "a\0b" }, /^label: holds a NUL/],
  [{ params: { list: ["\ud800"] } }, /^params.list\[0\]: .*surrogate/],
  [{ metadata: { "\0": 1 } }, /^metadata.*NUL/],
  [{ metadata: [1] }, /^metadata: must be a JSON object/],
  [{ params: nested(65) }, /^params: is nested more than 64/],
  [{ task_text: "é".repeat(140_000) }, /^task_text: .*256 KiB/, 413],
  [
    Object.fromEntries(["key", "label", "tenant_id", "user_id"].map((field) => [field, "😀".repeat(200)])),
    /2400 bytes/,
  ],
  [{ tenant_id: " " }, /^tenant_id: is empty/],
  ...["123", "metrics", "wf_x", ".."].map((key): [object, RegExp] => [{ key }, /^key: /]),
];

describe("a schedule's fields", () => {
  it.each(BAD_FIELDS)("on create, case %#", (fields, detail, status) =>
    refused("POST", "/schedules", { ...valid, ...fields }, detail, status),
  );

  it.each(BAD_FIELDS.filter(([fields]) => fields.timezone !== null))("on update, case %#", (fields, detail, status) =>
    refused("PATCH", "/schedules/1", fields, detail, status),
  );
});

describe("requests", () => {
  it.each([
    ['{"cron": ', /^body: is not JSON/, 400],
    ["{'cron': 1}", /^body: is not JSON/, 400],
    ["run_at=30m&url=https%3A%2F%2Fexample.com", /^body: is form-encoded/, 400],
    ['--edge\r\nContent-Disposition: form-data; name="run_at"\r\n\r\n30m', /^body: is form-encoded/, 400],
    [`{"params": [${"0,".repeat(300_000)}0]}`, /^body: holds over 300,000 values/, 413],
    [`[${"{},".repeat(100_000)}{}]`, /^body: holds over 100,000 values besides/, 413],
    [JSON.stringify('"'.repeat(300_001)), /^body: holds over 300,000 backslashes/, 413],
    [`{"a": [{"params": {"text": "${"x".repeat(300_000)}",}}]}`, /^body: is not JSON/, 400],
    [`{"a": [{"params": {"text": "${"x".repeat(300_000)}"`, /^body: is not JSON/, 400],
    ["[]", /^body: must be a JSON object; got an array/, 400],
    ["null", /^body: must be a JSON object; got null/, 400],
    ['{"params": 1e999}', /^params: is too large/, 400],
    ['{"params": {"id": 1234567890123456789}}', /1234567890123456789.*as a string/, 400],
    [`{"params": ${"[".repeat(200_000)}${"]".repeat(200_000)}}`, /nested/, 400],

    [`"${"x".repeat(4_500_000)}"`, /^body: is over/, 413],
  ])("body %#", (body, detail, status) => refused("POST", "/schedules", body, detail, status));

  it.each([
    ["/schedules?limit=0", /^limit: /, 400],
    ["/schedules?limit=501", /^limit: .*500/, 400],
    ["/schedules?offset=-1", /^offset: /, 400],
    ["/schedules?status=done", /^status: must be one of/, 400],
    ["/schedules?workflowId=job", /Did you mean "workflow_id"/, 400],
    ["/schedules?tenant_id=", /^tenant_id: is empty/, 400],
    ["/schedules?tag=", /^tag: is empty/, 400],
    ["/schedules?cursor=%00", /^cursor: holds a NUL/, 400],
    ...["x", "é", btoa("schedules\n0\nx"), btoa("keys\n0\n1")].map((cursor) => [
      `/schedules?cursor=${cursor.replace(/=+$/, "")}`,
      /^cursor: is not one that this list gave/,
      400,
    ]),
    ["/schedules?cursor=x&offset=50", /^offset: cannot go with cursor/, 400],
    ["/schedules?q=%00", /^q: holds a NUL/, 400],
    ["/schedules?status=paused&status=failed", /given twice/, 400],
    ["/executions?from=yesterday", /^from: /, 400],
    ["/schedules/99999999999999999999999", /no schedule/, 404],
    ["/schedules/0", /no schedule/, 404],
    ["/schedules/%00%ff", /no schedule/, 404],
    ["/executions/%00", /no execution/, 404],
    ["/schedule", /no route/, 404],
    ["/schedules/1/pause", /takes POST/, 405],
  ])("GET %s", (path, detail, status) => refused("GET", path, undefined, detail, status));

  it.each([
    ["/schedules/batch", { schedules: [] }, /^schedules: has 0/],
    ["/schedules/batch", { schedules: Array(1001).fill({}) }, /^schedules: has 1001/],
    ["/schedules/batch", { schedules: Array(2).fill({ ...valid, key: "a" }) }, /^schedules\[1\].key: is used twice/],
    ["/schedules/bulk", { action: "delete", filter: {} }, /^filter: is empty/],
    ["/schedules/bulk", { action: "delete", filter: { user_id: null } }, /^filter.user_id: is null/],
    ["/schedules/bulk", { action: "delete", filter: { q: " " } }, /^filter.q: is empty/],
    ["/schedules/bulk", { action: "delete", filter: { user: "u" } }, /^filter.user: unknown field/],
    ["/schedules/bulk", { action: "delete" }, /^filter: is required/],
    ["/schedules/bulk", { action: "delete", filter: { status: "pending", workflow_id: "" } }, /^filter.workflow_id: /],
    ["/keys", { name: "k", permissions: ["schedules:read"], workflow_ids: "" }, /^workflow_ids: /],
    ["/keys", { name: "k", permissions: ["schedules:read"], quota: { max: 5 } }, /^quota.max: unknown field/],
    ["/executions/retry", { filter: {} }, /^filter: is empty/],
    ["/executions/retry", { filter: { status: "success" } }, /^filter.status: /],
    ["/schedules/preview", { every: "1m", count: 101 }, /^count: /],
    ["/keys", { name: "k", permissions: ["admin"], tenant_id: "t" }, /only for unscoped keys/],
    ["/keys", { name: "k", permissions: [] }, /^permissions: is empty/],
  ])("POST %s, case %#", (path, body, detail) => refused("POST", path, body, detail));
});

describe("a workflow's fields", () => {
  it.each([
    [{ headers: { "Webhook-Id": "x" } }, /^headers: "Webhook-Id" is set by Tickless/],
    [{ headers: { a: "one\r\nb: two" } }, /^headers: .*line break/],
    [{ headers: { "a b": "x" } }, /^headers: .*not a header name/],
    [{ headers: { a: null } }, /^headers: .*no stored value/],
    [{ secret: "hunter2" }, /^secret: must be whsec_/],
    [{ secret: `whsec_${"!".repeat(44)}` }, /^secret: must be whsec_/],
    [{ timeout_secs: 601 }, /^timeout_secs: is over this host's 600/],
    [{ limits: { rate: 10, per: "1s" } }, /^limits: must be a JSON array/],
    [{ limits: [{}] }, /^limits\[0\]: limits nothing/],
    [{ limits: [{ rate: 10 }] }, /^limits\[0\].per: is required/],
    [{ limits: [{ rate: 0.5, per: "1s" }] }, /^limits\[0\].rate: must be a whole number/],
    [{ limits: [{ rate: 10, per: "60" }] }, /^limits\[0\].per: .*has no unit/],
    [{ limits: [{ rate: 10, per: "500ms" }] }, /^limits\[0\].per: .*from 1s to 1d/],
    [{ limits: [{ rate: 10, per: "25h" }] }, /^limits\[0\].per: .*from 1s to 1d/],
    [{ limits: [{ rate: 10, per: "1s", concurrency: 5 }] }, /^limits\[0\]: has both/],
    [{ limits: [{ concurrency: 5, per: "1s" }] }, /^limits\[0\].per: goes with rate/],
    [{ limits: [{ concurrency: 5, by: "tenant" }] }, /^limits\[0\].by: must be one of tenant_id/],
    [{ limits: ["60s", "1m"].map((per) => ({ rate: 1, per })) }, /^limits\[1\]: limits the same thing/],
    [{ limits: Array(5).fill({ concurrency: 1 }) }, /^limits: has more than 4/],
    [{ url: "example.com/hook" }, /^url: .*not a web address/],
    [{ url: "http://example.com/" }, /^url: uses http/],
    [{ url: "https://user:pass@example.com/" }, /^url: holds a user name/],
  ])("case %#", (fields, detail) =>
    refused("PUT", "/workflows/new", { url: "https://example.com/", ...fields }, detail),
  );

  it("refuses an id that is not one", () =>
    refused("PUT", "/workflows/a%2Fb", { url: "https://example.com/" }, /^id: /));
});

describe("input as people send it", () => {
  it("refuses text in another encoding rather than garble it", async () => {
    const { env, scheduler } = stage.world;
    const body = Buffer.from(JSON.stringify({ ...valid, label: "café" }), "latin1");
    const headers = { authorization: `Bearer ${env.TICKLESS_API_KEY}` };
    const response = await scheduler.fetch(
      new Request(`${env.TICKLESS_URL}/schedules`, { method: "POST", headers, body }),
    );
    expect((await response.json()).detail).toMatch(/^body: is not UTF-8/);
  });

  const send = async (method: string, path: string, body: object | string) =>
    (await stage.world.api(method, path, typeof body === "string" ? body : JSON.stringify(body), { raw: true })).body;

  it("takes a blank field for none and a number or a flag in quotes, but keeps blank content and labels", async () => {
    const blanks = { key: "", url: " ", run_at: "", overlap: "", priority: "", metadata: "" };
    const kept = { label: "", params: "", task_text: " ", initial_state: "5" };
    const created = await send("POST", "/schedules", {
      ...valid,
      ...blanks,
      ...kept,
      max_retries: "5",
      paused: "True",
    });
    expect(created).toMatchObject({
      ...kept,
      key: null,
      priority: 0,
      metadata: null,
      max_retries: 5,
      status: "paused",
    });
    const edit = { ...blanks, cron: "", timezone: "", max_retries: "", priority: " -3" };
    expect(await send("PATCH", `/schedules/${created.id}`, edit)).toMatchObject({
      ...valid,
      max_retries: 5,
      priority: -3,
    });
    const limits = [{ rate: "10", per: "1s", concurrency: "" }];
    expect((await send("PATCH", "/workflows/job", { limits, secret: "" })).limits).toEqual([{ rate: 10, per: "1s" }]);
  });

  it.each([
    ["987654321098765.4321", /"987654321098765.4321" was rounded to 987654321098765.4\./],
    ["1e-999", /rounded to 0\./],
    ["0.30000000000000004", undefined],
    ["0.10000000000000001", undefined],
    ["1.500000000000000000", undefined],
    ['"\\"987654321098765.4321"', undefined],
  ])("warns if the number %s in params loses digits", async (number, detail) => {
    const { warnings } = await send(
      "POST",
      "/schedules",
      JSON.stringify(valid).replace("{", `{"params": [${number}],`),
    );
    expect(warnings).toEqual(detail && [{ code: "rounded_number", detail: expect.stringMatching(detail) }]);
  });

  it("treats the content of a large batch like that of a small one", async () => {
    const params = { text: '\\"}]'.repeat(40_000), params: [{}] };
    const large = [1, 2].map((n) => ({ ...valid, key: `large:${n}`, params, metadata: { n } }));
    const { schedules } = await send("POST", "/schedules/batch", JSON.stringify({ schedules: large }, null, 2));
    expect(schedules).toMatchObject(large);
    const withThird = (fields: object) => ({ schedules: [...large, { ...valid, ...fields }] });
    await refused("POST", "/schedules/batch", withThird({ metadata: [] }), /^schedules\[2\].metadata: must be/);
    await refused(
      "POST",
      "/schedules/batch",
      withThird({ params: ["\0"] }),
      /^schedules\[2\].params\[0\]: holds a NUL/,
    );
    // This text was once read as a reference to the first item's content.
    await refused("POST", "/schedules/batch", withThird({ params: "\u00000" }), /^schedules\[2\].params: holds a NUL/);
    await refused("POST", "/schedules/batch", withThird({ params: nested(65) }), /^schedules\[2\].params: is nested/);
  });

  it("takes a byte order mark, a form's content type, the deepest content, and 200 emoji", async () => {
    const fields = {
      params: nested(64),
      label: "😀".repeat(200),
      task_text: "1234567890123456789",
      metadata: { at: 1.8e15 },
    };
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const text = `\uFEFF${JSON.stringify({ ...valid, ...fields, max_retries: null })}\r\n`;
    expect((await stage.world.api("POST", "/schedules", text, { raw: true, headers })).body).toMatchObject({
      ...fields,
      max_retries: null,
    });
  });
});
