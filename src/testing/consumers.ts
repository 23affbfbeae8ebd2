import type { ScheduleFired, WebhookEvent } from "../contract/webhook.js";
import { parseJson } from "../sdk/transport.js";
import type { Call } from "./network.js";
import type { SentWebhook, TestApp, TestSchedulerOptions } from "./types.js";
import type { VirtualHost } from "./virtual-host.js";

export const appAddress = (index: number): string => `https://app-${index + 1}.tickless.test/`;

export interface Consumers {
  deliveries: ScheduleFired["data"][];
  requests: SentWebhook[];
  /** The scheduler's `fetch`. */
  send(url: string, init: RequestInit): Promise<Response>;
}

/** Records each webhook, and hands it to its app, or else to the test's `fetch`. */
export function createConsumers({ network, invocations }: VirtualHost, options: TestSchedulerOptions): Consumers {
  const { apps = [], bindings = {}, fetch = () => new Response() } = options;
  const deliveries: Consumers["deliveries"] = [];
  const requests: SentWebhook[] = [];

  function serve(call: Call): Promise<Response> {
    const { at, method, url, headers, body, signal } = call;
    requests.push({ at: new Date(at), method, url, headers, body });
    const event = parseJson(body) as Partial<WebhookEvent> | undefined;
    if (event?.type === "schedule.fired" && event.data) deliveries.push(event.data);
    if (event?.type === "schedule.batch") deliveries.push(...(event.data?.executions ?? []));

    const app = apps.find((_, index) => url.startsWith(appAddress(index)));
    const request = new Request(url, { method, headers, body: body || undefined, signal });
    return app ? callApp(app, request) : invocations.invoke("consumer", async () => fetch(request));
  }

  /** The invocation outlasts the answer for as long as the app's work does, and so holds the clock. */
  function callApp(app: TestApp, request: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      const work = async (): Promise<void> => {
        const rest: Promise<unknown>[] = [];
        resolve(await app.fetch(request, bindings, { waitUntil: (promise: Promise<unknown>) => rest.push(promise) }));
        await Promise.all(rest);
      };
      invocations.invoke("consumer", work).catch(reject);
    });
  }

  network.intercept("webhook", (call, proceed) => (call.invocation?.kind === "consumer" ? proceed() : serve(call)));
  return { deliveries, requests, send: (url, init) => network.send(url, init, "webhook") };
}
