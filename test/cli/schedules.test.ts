import { describe, expect, it, onTestFinished } from "vitest";
import { listenForRequests } from "../../src/local/loopback.js";
import { answer, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { commandLine } from "./support.js";

describe("schedule commands", () => {
  it("create, list, get, pause, resume, trigger, history and cancel", async () => {
    const { world, job, until, read } = await scenario();
    const cli = commandLine(world);
    const flags = ["--every", "10s", "--key", "beat", "--params", '{"n":1}', "--max-retries", "0", "--user-id", "7"];
    expect(await cli("create", "--workflow-id", "job", ...flags)).toMatchObject({
      code: 0,
      out: expect.stringContaining("Next run: 2027-03-01T00:00:10Z"),
    });
    expect(await cli.json("get", "beat")).toEqual(await read("beat"));
    expect(await read("beat")).toMatchObject({ params: { n: 1 }, max_retries: 0, user_id: "7" });
    expect((await cli("get", "beat")).out).toMatch(/^params +\{"n":1\}$/m);
    expect((await cli("get", "beat", "--user-id", "8")).code).toBe(4);

    await until(15 * SECOND);
    expect((await cli("pause", "beat")).out).toContain("(beat) is paused");
    await until(25 * SECOND);
    await cli("trigger", "beat");
    await until(35 * SECOND);
    expect((await cli.json("resume", "beat")).next_run_at).toBe(isoAt(40 * SECOND));
    expect((await cli("list")).out).toMatch(/^\d+ +beat +pending +2027-03-01T00:00:40Z +success +job +Every 10/m);
    expect((await cli("history", "beat")).out).toMatch(/manual +success +1 .*\n.*00:00:10Z +schedule +success/);
    expect((await cli.json("cancel", "beat")).status).toBe("cancelled");
    await until(MINUTE);
    expect(job.requests.map(({ json }) => json.data.trigger)).toEqual(["schedule", "manual"]);
  });

  it("update, skip, snooze and pause for a while, with what will fire and who did it", async () => {
    const { world, job, until, read } = await scenario();
    const cli = commandLine(world);
    const flags = ["--key", "k", "--user-id", "7", "--label", "Old", "--tag", "a,b", "--tag", "c"];
    await cli("create", "--workflow-id", "job", "--every", "1h", ...flags);
    const update = (...more) => cli("update", "k", "--user-id", "7", ...more);
    expect((await update("--every", "1M")).err).toContain("Write m for minutes");
    expect((await update("--cron", "0 9 1 * MON", "--timezone", "UTC")).err).toMatch(/^warning: .*either/);
    await update("--every", "1m", "--clear", "label");
    expect(await read("k")).toMatchObject({ every: "1m", label: null, tags: ["a,b", "c"], user_id: "7" });

    await cli("skip", "k");
    const { occurrences } = await cli.json("occurrences", "--tag", "c", "--to", "3m", "--all", "--limit", "1");
    expect(occurrences.map(({ scheduled_for }) => scheduled_for)).toEqual([isoAt(2 * MINUTE), isoAt(3 * MINUTE)]);
    expect((await cli("snooze", "k", "150s")).out).toContain("Next run: 2027-03-01T00:02:30Z");
    await until(160 * SECOND);
    await cli("pause", "k", "--until", "90s", "--reason", "Moving house");
    await until(310 * SECOND);
    expect(job.requests.map(({ json }) => json.data.scheduled_for)).toEqual([isoAt(150 * SECOND), isoAt(5 * MINUTE)]);
    expect((await cli("events", "k")).out).toMatch(/ pause +schedule \d+ .* Moving house\n(.*\n)*.* update .*label/);
  });

  it("filters and pages a list", async () => {
    const { world, createMany } = await scenario();
    const cli = commandLine(world);
    await createMany(60, (index) => ({ run_at: "1h", key: `k${index}`, paused: index < 2 }));
    expect((await cli("list")).err).toContain("50 of 60");
    expect((await cli.json("list", "--all", "--limit", "25")).schedules).toHaveLength(60);
    const cursor = (await cli("list")).err.trim().split(" ").at(-1);
    expect((await cli.json("list", "--cursor", cursor)).schedules).toHaveLength(10);
    expect((await cli.json("list", "--status", "Paused", "--search", "k1")).total).toBe(1);
    expect((await cli("list", "--workflow-id", "other")).out).toBe("No schedules.\n");
  });

  it("lets no text of a user or a consumer steer the terminal", async () => {
    const text = "a\x1b[2Jb\x9b31m\rc\nd\u202ee\x07";
    const { world, create, until } = await scenario({ handler: answer(410, {}, text) });
    const cli = commandLine(world);
    const { id } = await create({ run_at: "1s", label: text, key: `${text}.`, task_text: text, params: { text } });
    await until(5 * SECOND);
    const commands = [
      ["list"],
      ["get", id],
      ["history", id],
      ["executions"],
      ["status"],
      ["events", id],
      ["cancel", id],
      ["get", text],
      ["next", text],
      [text],
    ];
    for (const args of commands.flatMap((command) => [command, [...command, "--json"]])) {
      const { out, err } = await cli(...args);
      expect((out + err).replaceAll("\n", ""), args[0]).toMatch(/^[^\p{Cc}\u202e]+$/u);
    }
    expect((await cli("list")).out.trimEnd().split("\n")).toHaveLength(2);
    expect((await cli.json("get", id)).label).toBe(text);
  });

  it("exits with a code for each kind of failure, and names the flag", async () => {
    const { world, create, ok } = await scenario();
    const cli = commandLine(world);
    const { id } = await create({ run_at: "1h" });
    await ok("DELETE", `/schedules/${id}`);
    const failures = [
      [["resume", id], 1, "cancelled"],
      [["list", "--api-key", "wrong"], 1, "API key is wrong"],
      [["create", "--workflow-id", "job", "--run-at", "soon"], 2, "error: --run-at: "],
      [["create", "--run-at", "1h"], 2, "--to <url>"],
      [["create", "--params", "{a:1}"], 2, "must be JSON"],
      [["create", "--params", '{"id": 1288834974657123457}'], 2, "1288834974657123457 would be rounded"],
      [["update", id], 2, "Nothing to change"],
      [["update", id, "--label", "a", "--clear", "label"], 2, "both given and cleared"],
      [["retry"], 2, "Say which"],
      [["executions", "--since", "yesterday"], 2, "error: --since: "],
      [["list", "--limit", "ten"], 2, "whole number"],
      [["list", "--url", ""], 2, "--url is empty"],
      [["list", "--url", "cron.example.com"], 2, "Write it in full"],
      [["pause", ""], 2, "An argument is empty"],
      [["lst"], 2, "Did you mean list?"],
      [["trigger", id, "--url", "https://elsewhere.example.com"], 3, "Could not reach"],
      [["get", "nothing"], 4, "`tickless list`"],
    ];
    for (const [args, code, words] of failures) {
      expect(await cli(...args), args.join(" ")).toEqual({ code, out: "", err: expect.stringContaining(words) });
    }
    expect((await cli.json("get", "nothing")).error.code).toBe("not_found");
  });
});

describe("address and key", () => {
  async function requestOf(options, ...args) {
    let seen: unknown;
    const fetch = async (url, { headers }) => {
      seen = { url, ...headers };
      return Response.json({ schedules: [], total: 0 });
    };
    return { ...(await commandLine(undefined, { ...options, fetch })("list", ...args)), seen };
  }

  it("prefers flags to the env file, and that to the shell", async () => {
    const env = { TICKLESS_URL: "https://shell.example.com", TICKLESS_API_KEY: "shell" };
    const files = {
      ".dev.vars":
        '\ufeff# Ours\r\nexport TICKLESS_URL="https://file.example.com/cron/" # note\r\nTICKLESS_API_KEY=\r\n',
    };
    const at = (url, key) => ({ url: `${url}/schedules`, authorization: `Bearer ${key}` });
    const seen = async (...args) => (await requestOf({ env, files }, ...args)).seen;
    expect(await seen()).toEqual(at("https://shell.example.com", "shell"));
    expect(await seen("--env-file", ".dev.vars")).toEqual(at("https://file.example.com/cron", "shell"));
    expect(await seen("--env-file", ".dev.vars", "--url", "https://flag.example.com", "--api-key", "flag")).toEqual(
      at("https://flag.example.com", "flag"),
    );
    expect((await requestOf({}, "--env-file", ".env")).err).toContain("Cannot read .env: there is no such file.");
  });

  it("passes Vercel's deployment protection", async () => {
    const env = { TICKLESS_URL: "https://a.example.com", TICKLESS_API_KEY: "k", VERCEL_AUTOMATION_BYPASS_SECRET: "s" };
    expect((await requestOf({ env })).seen).toMatchObject({ "x-vercel-protection-bypass": "s" });
  });

  it("finds a running local stack, and sends its key nowhere else", async () => {
    const { port, url, close } = await listenForRequests();
    onTestFinished(close);
    const files = { ".tickless/api-key": "local-key\n", [`.tickless/lock-${process.pid}-${port}`]: "" };
    expect((await requestOf({ files })).seen).toEqual({ url: `${url}/schedules`, authorization: "Bearer local-key" });
    expect(await requestOf({ files }, "--url", "https://a.example.com")).toMatchObject({
      code: 2,
      seen: undefined,
      err: expect.stringContaining("TICKLESS_API_KEY is not set"),
    });
    expect((await requestOf({})).err).toContain("TICKLESS_URL is not set");
  });
});

describe("next", () => {
  it("shows the coming times across a clock change, with no server", async () => {
    const cli = commandLine();
    const args = ["next", "0 9 * * *", "--timezone", "europe/berlin", "--after", "2031-03-29", "--count", "2"];
    expect((await cli.json(...args)).next).toEqual(["2031-03-29T08:00:00.000Z", "2031-03-30T07:00:00.000Z"]);
    expect((await cli(...args)).out).toMatch(/^Sun 2031-03-30 09:00.* 2031-03-30T07:00:00Z$/m);
    expect((await cli.json("next", "CRON_TZ=Asia/Tokyo 0 9 * * *")).timezone).toBe("Asia/Tokyo");
    expect((await cli.json("next", "@daily")).timezone).toBe("UTC");
  });

  it("takes a recurrence rule, and warns of a cron that may not mean what it seems to", async () => {
    const cli = commandLine();
    const { next } = await cli.json(
      "next",
      "DTSTART;TZID=Asia/Tokyo:20310307T170000\nRRULE:FREQ=WEEKLY;INTERVAL=2",
      "--after",
      "2031-03-08",
    );
    expect(next[0]).toBe("2031-03-21T08:00:00.000Z");
    expect((await cli("next", "0 9 1-7 * MON")).err).toMatch(/^warning: .*MON#1/);
  });

  it.each([
    [["0", "9", "README.md", "README.md", "README.md"], "in quotes"],
    [["61 * * * *"], "bad minute field"],
    [["@daily", "--timezone", "Berlin/Europe"], "--timezone: "],
    [["@daily", "--count", "0"], "from 1 to 100"],
  ])("refuses %j", async (args, words) => {
    expect(await commandLine()("next", ...args)).toMatchObject({ code: 2, err: expect.stringContaining(words) });
  });
});
