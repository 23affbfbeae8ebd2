import { systemClock } from "../engine/clock.js";
import { serveGroup } from "../engine/delivery/senders/serve.js";

/** The Durable Object that lets a Worker have more than five webhooks in flight. Bind it as `TICKLESS_SENDER`. */
export class TicklessSender {
  fetch(call: Request): Promise<Response> {
    return serveGroup({ clock: systemClock, fetch: (url, request) => fetch(url, request) }, call);
  }
}
