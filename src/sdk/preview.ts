/**
 * Tells a preview deployment from production. A preview usually has production's variables, so its writes would change
 * production's schedules.
 */
import { testHost } from "./test-host.js";

export interface NetlifyContext {
  deploy?: { context?: string; published?: boolean };
}

/** Gives a variable's value, or undefined if it is unset or blank. */
export type ReadVariable = (name: string) => string | undefined;

const PREVIEW_LABELS = ["preview", "deploy-preview", "branch-deploy", "preview-server"];
/** A Worker's address for one version, and any deployment of Cloudflare Pages but the project's own. */
const PREVIEW_HOST = /^[0-9a-f]{8}-[^.]+\.[^.]+\.workers\.dev$|\.[^.]+\.pages\.dev$/;
/** Whether this instance has served only preview addresses. It is a global, since an app may hold two copies of the SDK. */
const SERVES_PREVIEW = Symbol.for("tickless.servesPreview");

export const PREVIEW_REFUSAL =
  "This is a preview deployment, and the call could change production's schedules. Give previews a Tickless of their " +
  "own and set TICKLESS_ALLOW_PREVIEW=true there, or pass allowPreview: true.";

export function readVariable(name: string, bindings?: Record<string, unknown>): string | undefined {
  const value = testHost()?.variables[name] ?? bindings?.[name] ?? globalThis.process?.env?.[name];
  return (typeof value === "string" && value.trim()) || undefined;
}

/** What the hosts call this deployment. */
export function stageLabels(variable: ReadVariable, { deploy: given }: NetlifyContext = {}): (string | undefined)[] {
  // Netlify sets CONTEXT only during the build. At run time it has a global, which frameworks' routes can read too.
  const deploy = given ?? (Reflect.get(globalThis, "Netlify")?.context as NetlifyContext | undefined)?.deploy;
  // Any deploy can be published as the live site, and it keeps the context that it was built in.
  const netlify = deploy?.published ? "production" : (deploy?.context ?? variable("CONTEXT"));
  return [variable("VERCEL_ENV"), netlify, variable("NODE_ENV")];
}

export function isPreviewStage(variable: ReadVariable, context?: NetlifyContext): boolean {
  return (
    stageLabels(variable, context).some((label) => PREVIEW_LABELS.includes(label ?? "")) ||
    variable("IS_PULL_REQUEST") === "true" ||
    Reflect.get(globalThis, SERVES_PREVIEW) === true
  );
}

/**
 * A Worker's preview has production's bindings, so only the address of its requests tells. The live version answers at
 * a preview address too, so one request to any other address settles that this instance is production.
 */
export function noteWorkerHost(host: string, productionHost: string | undefined): void {
  if (Reflect.get(globalThis, SERVES_PREVIEW) === false) return;
  const isAlias = host.endsWith(".workers.dev") && host.endsWith(`-${productionHost}`);
  Reflect.set(globalThis, SERVES_PREVIEW, host !== productionHost && (isAlias || PREVIEW_HOST.test(host)));
}

/** A Tickless on this machine is never production's. */
export function isLocal(ticklessUrl: string | undefined): boolean {
  return /^\s*https?:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|\s*$)/.test(ticklessUrl ?? "");
}

export function allowsPreview(variable: ReadVariable): boolean {
  return variable("TICKLESS_ALLOW_PREVIEW")?.toLowerCase() === "true";
}
