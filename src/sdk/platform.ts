/** What the hosts tell an app about itself. No address comes from a request, which anyone can write. */
import { isPreviewStage, type NetlifyContext, readVariable, stageLabels } from "./preview.js";

export type WaitUntil = (work: Promise<unknown>) => void;

/** The arguments after the request: a Worker's bindings and context, or Netlify's context. */
interface HostArgument extends NetlifyContext {
  waitUntil?: WaitUntil;
  CF_VERSION_METADATA?: { timestamp?: string };
}

export interface Platform {
  /** A Worker's bindings, or else the process's environment. */
  env(): Record<string, unknown>;
  variable(name: string): string | undefined;
  /** Production's public origin. */
  origin: string | undefined;
  stage: "preview" | "development" | undefined;
  builtAt: string | undefined;
  waitUntil: WaitUntil | undefined;
  /** Whether work that outlasts the answer is lost unless `waitUntil` holds it. */
  isServerless: boolean;
  isWorker: boolean;
  /** On a Worker, when nobody has passed its bindings. */
  lacksBindings: boolean;
}

const REQUEST_CONTEXTS = ["@vercel/request-context", "@next/request-context"];

export function readPlatform(bindings?: unknown, context?: unknown): Platform {
  const given = (bindings ?? {}) as HostArgument & Record<string, unknown>;
  const processEnv = globalThis.process?.env ?? {};
  const isWorker = globalThis.navigator?.userAgent === "Cloudflare-Workers";
  const variable = (name: string): string | undefined => readVariable(name, given);

  const vercelHost = variable("VERCEL_PROJECT_PRODUCTION_URL");
  const netlifyOrigin = variable("SITE_ID") && variable("URL");
  const isPreview = isPreviewStage(variable, given);
  const isDevelopment = stageLabels(variable, given).some((label) => label === "development" || label === "dev");
  const candidates: (HostArgument | undefined)[] = [
    context as HostArgument,
    given,
    ...REQUEST_CONTEXTS.map((name) => Reflect.get(globalThis, Symbol.for(name))?.get?.()),
  ];
  const runtime = candidates.find((each) => typeof each?.waitUntil === "function");
  return {
    env: () => (isWorker && bindings ? given : { ...processEnv, ...given }),
    variable,
    origin: (vercelHost && `https://${vercelHost}`) ?? netlifyOrigin ?? variable("RENDER_EXTERNAL_URL"),
    stage: isPreview ? "preview" : isDevelopment ? "development" : undefined,
    builtAt: variable("TICKLESS_DEPLOYED_AT") ?? (given.CF_VERSION_METADATA?.timestamp || undefined),
    waitUntil: runtime?.waitUntil?.bind(runtime),
    isServerless: isWorker || Boolean(variable("VERCEL_REGION") ?? variable("AWS_LAMBDA_FUNCTION_NAME")),
    isWorker,
    lacksBindings: isWorker && !bindings,
  };
}
