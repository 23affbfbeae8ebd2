import { Hono } from "hono";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createScheduleTool } from "../../src/sdk/agent.js";
import { createClient } from "../../src/sdk/client.js";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { recorder, SECRET } from "./support.js";

const TICKLESS = { url: "https://t.example.com", apiKey: "k" };
const REFUSED = { code: "preview_deployment", message: expect.stringContaining("allowPreview") };

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

describe("the client in a preview", () => {
  it("makes no call that changes anything", async () => {
    vi.stubEnv("VERCEL_ENV", "preview");
    const { calls, fetch } = recorder();
    const client = createClient({ ...TICKLESS, fetch });
    const methods = Object.entries(client).filter(([name]) => !name.startsWith("iterate"));
    for (const [name, method] of methods) {
      await method(
        /^(list|export|getMetrics|getHealth|diagnose)/.test(name) && name !== "listScheduleExecutions" ? {} : "id",
        {},
      ).catch((error) => expect(error, name).toMatchObject(REFUSED));
    }
    const others = calls.filter(({ method }) => method !== "GET").map(({ url }) => new URL(url).pathname);
    expect(others).toEqual(["/schedules/preview", "/doctor/probes"]);
    expect(calls.length).toBeGreaterThan(15);
    await client.bulkSchedules({ action: "delete", filter: { tag: "a" }, dry_run: true });
    expect(calls.at(-1).json.dry_run).toBe(true);
  });

  it.each([
    ["allowPreview", { allowPreview: true }, {}],
    ["TICKLESS_ALLOW_PREVIEW", {}, { TICKLESS_ALLOW_PREVIEW: "true" }],
    ["a Tickless on this machine", { url: "http://127.0.0.1:8787" }, {}],
  ])("writes with %s", async (_, options, env) => {
    for (const [name, value] of Object.entries({ VERCEL_ENV: "preview", ...env })) vi.stubEnv(name, value);
    const { calls, fetch } = recorder();
    await createClient({ ...TICKLESS, fetch, ...options }).cancelSchedule("trial");
    expect(calls).toHaveLength(1);
  });

  it("asks Netlify at each call, and takes a published deploy for production", async () => {
    const client = createClient({ ...TICKLESS, fetch: recorder().fetch });
    const cancelIn = (context) => {
      vi.stubGlobal("Netlify", { context });
      return client.cancelSchedule("trial");
    };
    await expect(cancelIn({ deploy: { context: "deploy-preview" } })).rejects.toMatchObject(REFUSED);
    await expect(cancelIn({ deploy: { context: "branch-deploy" } })).rejects.toMatchObject(REFUSED);
    for (const context of [
      null,
      { deploy: { context: "production" } },
      { deploy: { context: "deploy-preview", published: true } },
    ]) {
      await expect(cancelIn(context)).resolves.toEqual({});
    }
  });

  it("has the agent's tool tell the model that nothing was changed", async () => {
    vi.stubEnv("VERCEL_ENV", "preview");
    const { calls, fetch } = recorder();
    const tool = createScheduleTool({ ...TICKLESS, fetch, timezone: "UTC" });
    await expect(tool.execute({ action: "pause_task", task_id: 1 })).rejects.toThrow(/preview deployment/);
    expect(calls).toEqual([]);
  });
});

describe("a Worker", () => {
  /** Answers whether a timer, and then a client's write, went ahead in a request to this host. */
  function deploy(productionHost, userAgent = "Cloudflare-Workers") {
    vi.stubGlobal("navigator", { userAgent });
    vi.stubGlobal(Symbol.for("tickless.servesPreview"), undefined);
    const { fetch } = recorder();
    const remind = defineWorkflow({ id: "remind", run() {} });
    const client = createClient({ ...TICKLESS, fetch });
    const app = new Hono()
      .use(serve({ workflows: [remind], fetch, autoSync: false }).middleware)
      .get("/", async (c) => {
        const writes = await Promise.allSettled([
          remind.schedule({}, { run_at: "1h" }),
          client.cancelSchedule("trial"),
        ]);
        return c.json(writes.map(({ status }) => status === "fulfilled"));
      });
    const bindings = {
      TICKLESS_URL: TICKLESS.url,
      TICKLESS_API_KEY: "k",
      TICKLESS_WEBHOOK_SECRET: SECRET,
      TICKLESS_APP_URL: `https://${productionHost}`,
    };
    return async (host) => (await app.request(`https://${host}/`, {}, bindings, { waitUntil() {} })).json();
  }

  it.each([
    ["shop.example.com", "39c054bc-shop.acme.workers.dev", false],
    ["shop.acme.workers.dev", "my-branch-shop.acme.workers.dev", false],
    ["shop.example.com", "my-branch.shop.pages.dev", false],
    ["shop.example.com", "shop.pages.dev", true],
    ["shop.example.com", "my-shop.acme.workers.dev", true],
    ["shop.example.com", "eu-shop.example.com", true],
    ["deadbeef-shop.acme.workers.dev", "deadbeef-shop.acme.workers.dev", true],
  ])("whose production is %s, at %s, writes: %s", async (productionHost, host, writes) => {
    expect(await deploy(productionHost)(host)).toEqual([writes, writes]);
  });

  it("goes on writing in production, although the live version was visited at its preview address", async () => {
    const visit = deploy("shop.example.com");
    await visit("39c054bc-shop.acme.workers.dev");
    expect(await visit("shop.example.com")).toEqual([true, true]);
  });

  it("is the only host on which a request's address counts", async () => {
    expect(await deploy("shop.example.com", "Node.js/22")("39c054bc-shop.acme.workers.dev")).toEqual([true, true]);
  });
});
