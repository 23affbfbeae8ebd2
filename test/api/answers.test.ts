import { describe, expect, it } from "vitest";
import { readRetryAfter } from "../../src/core/retry.js";
import { SECOND, START, scenario } from "../support/scenario.js";

describe("a consumer's answer", () => {
  const cases = [
    ['{"message_id": 1288834974657123457}', "", { message_id: "1288834974657123457" }],
    ['["\\u00e9", 987654321098765.4321, 1e999]', "", ["é", "987654321098765.4321", "1e999"]],
    [
      '[9007199254740991, 0.10000000000000001, "1288834974657123457"]',
      "",
      [9007199254740991, 0.1, "1288834974657123457"],
    ],
    [Buffer.from('{"city": "Orléans"}', "latin1"), "; charset=ISO-8859-1", { city: "Orléans" }],
    [Buffer.from("b3c9b9a6", "hex"), ';Charset="GBK"', "成功"],
    ["é", "; charset=utf8mb4", "é"],
  ];

  it.each([true, false])("keeps every digit and letter (length stated: %s)", async (isStated) => {
    const { createMany, until, history } = await scenario({
      handler({ json }) {
        const [body, charset] = cases[json.data.params];
        const length = isStated ? { "content-length": String(Buffer.byteLength(body)) } : {};
        return new Response(body, { headers: { "content-type": `text/plain${charset}`, ...length } });
      },
    });
    const created = await createMany(cases.length, (params) => ({ run_at: "1s", params }));
    await until(5 * SECOND);
    for (const [index, { id }] of created.entries()) expect((await history(id))[0].result).toEqual(cases[index][2]);
  });

  it("keeps every digit of a result that comes by callback", async () => {
    const handler = () => new Response(null, { headers: { "tickless-status": "running" } });
    const { world, job, create, until, history } = await scenario({ handler });
    const { id } = await create({ run_at: "1s" });
    await until(5 * SECOND);
    const report = '{"status": "success", "run_url": "", "result": {"id": 1288834974657123457}}';
    await world.api("POST", job.requests[0].json.data.callback_url, report, { key: null, raw: true });
    expect(await history(id)).toMatchObject([{ status: "success", result: { id: "1288834974657123457" } }]);
  });

  it.each([
    ["90", 90],
    ["Mon, 01 Mar 2027 00:01:30 GMT", 90],
    ["Monday, 01-Mar-27 00:01:30 GMT", 90],
    ["Mon Mar  1 00:01:30 2027", 90],
    ["Mon, 01 Mar 2027 01:01:30 +0100", 90],
    ["2027-03-01T00:01:30Z", 90],
    ["2027-03-01T09:01:30.000+09:00", 90],
    ["2027-03-01 00:01:30", 90],
    ["2027-03-02", 86_400],
    ["soon", null],
    ["-5", null],
    ["in 5", null],
  ])("reads Retry-After: %s", (header, seconds) => {
    expect(readRetryAfter(header, START)).toBe(seconds && seconds * SECOND);
  });
});
