import { serveGroup } from "../../src/engine/delivery/senders/serve.js";
import type { ObjectNamespace } from "../../src/engine/durable-objects.js";
import { type Service, toRequest } from "../../src/testing/network.js";
import type { VirtualHost } from "../../src/testing/virtual-host.js";

/** A binding whose calls cross the world's network, to `https://<service>.objects.test/<id>/<path>`. */
export function namespaceOn({ network }: VirtualHost, service: Service): ObjectNamespace {
  let made = 0;
  return {
    newUniqueId: () => String(++made),
    idFromName: (name) => encodeURIComponent(name),
    get: (id) => ({
      fetch: (url, init) => network.send(`https://${service}.objects.test/${id}${new URL(url).pathname}`, init),
    }),
  };
}

/** Counts what overlaps, and the time during which anything was open. That is the time that Cloudflare bills. */
export class Occupancy {
  peak = 0;
  busyMs = 0;
  private open = 0;
  private since = 0;

  constructor(private readonly now: () => number) {}

  async during<T>(work: () => Promise<T>) {
    if (this.open++ === 0) this.since = this.now();
    this.peak = Math.max(this.peak, this.open);
    try {
      return await work();
    } finally {
      if (--this.open === 0) this.busyMs += this.now() - this.since;
    }
  }
}

/** The real code of `TicklessSender`, on the world's clock and network. */
export function addSenderObjects(host: VirtualHost) {
  const { clock, network, invocations, platform, time } = host;
  const objects = new Map<string, Occupancy>();
  network.addHost("https://sender.objects.test", {
    service: "sender",
    serve(call) {
      const [, id = ""] = new URL(call.url).pathname.split("/");
      const connections = objects.get(id) ?? new Occupancy(time.now);
      objects.set(id, connections);
      const fetch = (url: string, init: RequestInit) => connections.during(() => platform.fetch(url, init));
      return invocations.invoke("sender", () => serveGroup({ clock, fetch }, toRequest(call)));
    },
  });
  return { namespace: namespaceOn(host, "sender"), objects };
}
