import { context, type Platform } from "../../src/testing/invocations.js";
import { holdTimeInOrder } from "./real-work.js";

const SUBTLE_METHODS =
  "decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey".split(
    " ",
  );

const platforms: Platform[] = [];
const restorers: (() => void)[] = [];

/** Points the globals at the platform until the returned function is called. Outside any world, the newest wins. */
export function installPlatform(platform: Platform) {
  if (platforms.push(platform) === 1) patchGlobals();
  return () => {
    platforms.splice(platforms.indexOf(platform), 1);
    if (platforms.length === 0) for (const restore of restorers.splice(0)) restore();
  };
}

function replace(target: object, name: string, value: unknown) {
  const original = Object.getOwnPropertyDescriptor(target, name);
  Object.defineProperty(target, name, { value, configurable: true, writable: true });
  restorers.push(() =>
    original ? Object.defineProperty(target, name, original) : Reflect.deleteProperty(target, name),
  );
}

function patchGlobals() {
  const first = platforms[0] as Platform;
  const current = () => context.getStore()?.platform ?? platforms.at(-1) ?? first;
  replace(globalThis, "fetch", (input: RequestInfo, init?: RequestInit) => current().fetch(input, init));

  // QStash's Receiver and the Standard Webhooks verifier read the time from Date, and take no clock.
  replace(Date, "now", () => current().now());
  const construct = (target: DateConstructor, args: unknown[], newTarget: DateConstructor) =>
    Reflect.construct(target, args.length > 0 ? args : [current().now()], newTarget);
  replace(globalThis, "Date", new Proxy(Date, { construct }));

  for (const name of SUBTLE_METHODS) {
    const original = Reflect.get(crypto.subtle, name).bind(crypto.subtle);
    replace(crypto.subtle, name, (...args: unknown[]) => holdTimeInOrder(original(...args)));
  }

  // Ids break ties between rows, so a replay needs the same ones.
  const getRandomValues = <T extends ArrayBufferView>(array: T) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    const { random } = current();
    for (let index = 0; index < bytes.length; index++) bytes[index] = random() * 256;
    return array;
  };
  replace(crypto, "getRandomValues", getRandomValues);
  replace(crypto, "randomUUID", () =>
    getRandomValues(Buffer.alloc(15))
      .toString("hex")
      .replace(/(.{8})(.{4})(.{3})(.{3})(.{12})/, "$1-$2-4$3-8$4-$5"),
  );
}
