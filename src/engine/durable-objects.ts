/** Tickless's Durable Objects: their names, how a Worker declares them, and the little of Cloudflare's API that they use. */

export interface ObjectClass {
  className: string;
  binding: string;
  /** Wrangler applies each tag once, so each class has its own and can be added to any configuration. */
  migrationTag: string;
}

export const SENDER_CLASS: ObjectClass = {
  className: "TicklessSender",
  binding: "TICKLESS_SENDER",
  migrationTag: "tickless-sender",
};

export const CLOCK_CLASS: ObjectClass = {
  className: "TicklessClock",
  binding: "TICKLESS_CLOCK",
  migrationTag: "tickless-clock",
};

/** A binding. An id may be kept between invocations, and what `get` returns may not. */
export interface ObjectNamespace {
  newUniqueId(): unknown;
  idFromName(name: string): unknown;
  get(id: unknown, options?: { locationHint?: string }): { fetch(url: string, init: RequestInit): Promise<Response> };
}

/** Posts to an object. A stub that has failed once stays broken, so each call takes a new one. */
export function postToObject(
  { namespace, id, location }: { namespace: ObjectNamespace; id: unknown; location?: string },
  path: string,
  body: string,
  signal: AbortSignal,
): Promise<Response> {
  // The host name is never looked up.
  return namespace
    .get(id, { locationHint: location })
    .fetch(`https://object.invalid${path}`, { method: "POST", body, signal });
}

/** The lines that declare a class. They are valid at the end of any wrangler.toml. */
export function tomlFor({ className, binding, migrationTag }: ObjectClass): string {
  return `[[durable_objects.bindings]]
name = "${binding}"
class_name = "${className}"

[[migrations]]
tag = "${migrationTag}"
new_sqlite_classes = ["${className}"]
`;
}

export function howToBind(objectClass: ObjectClass): string {
  return `Add this line to the Worker's entry, such as worker.mjs:

export { ${objectClass.className} } from "tickless/cloudflare";

In an app that mounts Tickless, export it from "tickless". Then add this to the end of wrangler.toml, and deploy:

${tomlFor(objectClass).trimEnd()}`;
}
