import { expect } from "vitest";
import { SECRET } from "../sdk/support.js";
import { scenario } from "../support/scenario.js";

export const NOTHING = { created: [], updated: [], deleted: [], unchanged: [] };

/** The real scheduler, and ways to sync an app named shop. */
export async function setUp(options?) {
  const base = await scenario(options);
  const site = base.world.consumer();
  const put = (workflows, { app = "shop", query = "", key, ...rest } = {}) =>
    base.world.api("PUT", `/apps/${app}${query}`, { url: site.url, secret: SECRET, workflows, ...rest }, { key });
  async function deploy(...args: Parameters<typeof put>) {
    const { status, body } = await put(...args);
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  }
  const declare = (schedule, rest?) => deploy([{ id: "report", schedule }], rest);
  return { ...base, site, put, deploy, declare };
}
