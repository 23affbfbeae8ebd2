import { expect } from "vitest";
// Loaded ahead, since virtual time would move on during a slow lazy import.
import "../../src/dashboard/routes.js";
import "../../src/http/rest.js";
import { scenario } from "../support/scenario.js";

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'" };
const decode = (markup: string) => markup.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity]);

/** A scenario with a visitor that keeps its cookie and follows no redirect. */
export async function dashboard(options = {}) {
  const base = await scenario(options);
  const { world, ok } = base;
  const url = String(world.env.TICKLESS_URL);

  function visitor(cookie = "") {
    async function send(method: string, path: string, form?: Record<string, string>, given = {}) {
      const headers = { cookie, ...given };
      const response = await world.fetch(`${url}/dashboard${path}`, {
        method,
        headers,
        body: form && new URLSearchParams(form),
      });
      const html = await response.text();
      const text = decode(html.replace(/<[^>]*>/g, " ")).replace(/\s+/g, " ");
      return {
        status: response.status,
        headers: response.headers,
        location: response.headers.get("location"),
        html,
        text,
      };
    }
    const get = (path: string) => send("GET", path);
    const post = (path: string, form = {}, headers: object = { origin: new URL(url).origin }) =>
      send("POST", path, form, headers);
    /** Opens a form, types into it and saves. */
    const fill = async (path: string, typed: object) => post(path, { ...formOf((await get(path)).html), ...typed });
    return { cookie, get, post, fill };
  }

  async function signIn(key = world.env.TICKLESS_API_KEY) {
    const { status, headers } = await visitor().post("/sign-in", { key });
    expect(status).toBe(303);
    return visitor(headers.get("set-cookie")?.split(";")[0]);
  }

  const makeKey = (fields = {}) =>
    ok("POST", "/keys", { name: "test", permissions: ["schedules:read", "schedules:write"], ...fields });
  const queries = () => world.calls.filter(({ service }) => service === "postgres").length;
  return { ...base, visitor, signIn, makeKey, queries, root: await signIn() };
}

/** What a browser would send from the editor, untouched. */
export function formOf(html: string) {
  const form: Record<string, string> = {};
  for (const [tag, name, value] of html.matchAll(/<input [^>]*name="(\w+)"[^>]*value="([^"]*)"[^>]*>/g)) {
    if (!tag.includes('type="radio"') || tag.includes("checked")) form[name] = decode(value).replace(/[\r\n]/g, "");
  }
  for (const [, name, value] of html.matchAll(/<textarea [^>]*name="(\w+)"[^>]*>\n([^<]*)</g)) {
    form[name] = decode(value).replace(/\r\n?|\n/g, "\r\n");
  }
  for (const [, name, options] of html.matchAll(/<select [^>]*name="(\w+)"[^>]*>(.*?)<\/select>/g)) {
    form[name] = (/value="(\w*)" selected/.exec(options) ?? /value="(\w*)"/.exec(options))[1];
  }
  return form;
}

export function errorBeside(html: string, control: string) {
  return decode(new RegExp(`id="${control}-note"><p class="error">.*?</svg>(.*?)</p>`).exec(html)?.[1] ?? "");
}
