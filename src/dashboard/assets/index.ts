import { TicklessError } from "../../contract/errors.js";
import { sha256 } from "../../engine/keyring.js";
import { FAVICON } from "../ui/icons.js";
import type { Arrival } from "../visit.js";
import { SCRIPT, STYLES } from "./generated.js";

const ASSETS = {
  css: { type: "text/css", text: STYLES },
  js: { type: "text/javascript", text: SCRIPT },
  svg: { type: "image/svg+xml", text: FAVICON },
};

let version: string | undefined;

export async function assetPaths(): Promise<Record<keyof typeof ASSETS, string>> {
  version ??= (await sha256(JSON.stringify(ASSETS))).slice(0, 12);
  return { css: `/assets/${version}.css`, js: `/assets/${version}.js`, svg: `/assets/${version}.svg` };
}

/** During a rollout a page may ask for another release's file. It gets this one's, but must not keep it. */
export async function serveAsset({ path }: Arrival, name: string): Promise<Response> {
  const asset = Object.entries(ASSETS).find(([extension]) => name.endsWith(`.${extension}`))?.[1];
  if (!asset) throw new TicklessError("not_found", "There is no such file.");
  const isCurrent = Object.values(await assetPaths()).includes(path);
  const cache = isCurrent ? "public, max-age=31536000, immutable" : "no-store";
  return new Response(asset.text, {
    headers: { "content-type": `${asset.type}; charset=utf-8`, "cache-control": cache },
  });
}
