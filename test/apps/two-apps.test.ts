import { describe, expect, it, onTestFinished, vi } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { commandLine } from "../cli/support.js";
import { appScenario, muteErrors, SECRET, secretOf } from "../sdk/support.js";
import { HOUR, isoAt } from "../support/scenario.js";
import { setUp } from "./support.js";

const declaring = (id) => [{ id, schedule: { cron: "0 * * * *" } }];
const OTHER = { url: "https://blog.example.com/api/tickless", secret: secretOf("b") };

describe("a second app under a name that is taken", () => {
  it("is refused, also as a dry run, a merge or an older build, until it is forced", async () => {
    const { deploy, put, ok } = await setUp();
    await deploy(declaring("report"));
    const before = await ok("GET", "/schedules");
    for (const way of [{}, { query: "?dry_run=true" }, { query: "?merge=true" }, { deployed_at: isoAt(-HOUR) }]) {
      const { status, body } = await put(declaring("post"), { ...OTHER, ...way });
      expect([status, body.code, body.field]).toEqual([409, "conflict", "app"]);
    }
    expect(await ok("GET", "/schedules")).toEqual(before);
    const forced = await deploy(declaring("post"), { ...OTHER, query: "?force=true" });
    expect(forced).toMatchObject({ created: ["wf_post"], deleted: ["wf_report"] });
  });

  it("is the same app if it has the address, the secret, the previous secret or a workflow", async () => {
    const { deploy, site } = await setUp();
    await deploy(declaring("a"));
    await deploy(declaring("b"), { url: site.url, secret: OTHER.secret });
    await deploy(declaring("c"), OTHER);
    await deploy(declaring("c"), { url: site.url, secret: SECRET });
    await deploy(declaring("d"), OTHER);
  });

  it("is refused although both are Mastra apps, whose workflow has the app's name", async () => {
    const { deploy, put } = await setUp();
    await deploy(declaring("mastra:shop"));
    expect((await put(declaring("mastra:shop"), OTHER)).status).toBe(409);
  });

  it("is refused when it syncs by itself, also in development, and its log says what to do", async () => {
    const { world, client, options } = await appScenario();
    await client.syncApp("shop", { url: options.url, secret: SECRET, workflows: declaring("report") });
    const errors = muteErrors();
    vi.stubEnv("NODE_ENV", "development");
    onTestFinished(() => void vi.unstubAllEnvs());
    const local = "http://127.0.0.1:8787";
    const fetch = (url, init) => world.fetch(url.replace(local, options.ticklessUrl), init);
    const workflows = [defineWorkflow({ id: "post", run() {} })];
    const handler = serve({ ...options, ...OTHER, ticklessUrl: local, fetch, autoSync: true, workflows });
    expect((await world.run(handler.GET(new Request(OTHER.url)))).status).toBe(503);
    expect(errors.mock.calls).toEqual([[expect.stringMatching(/another name.*tickless sync --force/)]]);
    expect((await client.getApp("shop")).workflows).toEqual(["report"]);
  });

  it("is refused by an import, instead of passing for the stored app", async () => {
    const { deploy, ok, world, read } = await setUp();
    await deploy(declaring("report"));
    const exported = (await commandLine(world)("export")).out;
    await deploy(declaring("post"), { ...OTHER, query: "?force=true" });
    const { code, out } = await commandLine(world, { files: { "export.json": exported } })("import", "export.json");
    expect([code === 0, out]).toEqual([false, expect.stringContaining("another app with that name")]);
    expect((await ok("GET", "/apps/shop")).url).toBe(OTHER.url);
    expect((await read("wf_post")).status).toBe("pending");
  });
});
