/** Mastra has no hooks for what Tickless must hear of, so its methods are wrapped. */

type Method<Target, Name extends keyof Target> = Extract<Target[Name], (...args: never[]) => unknown>;

/** On the object and not in a map, because each Mastra instance sees a shared object through a proxy of its own. */
const ORIGINALS = Symbol.for("tickless.originalMethods");

/**
 * Replaces a method in place. A second call replaces the first wrapper, and does not add to it: on Cloudflare each
 * request makes a new Mastra instance from the same workflows and storage.
 */
export function intercept<Target extends object, Name extends keyof Target>(
  target: Target,
  name: Name,
  wrap: (original: Method<Target, Name>) => Method<Target, Name>,
): void {
  if (!Object.hasOwn(target, ORIGINALS)) Object.defineProperty(target, ORIGINALS, { value: {} });
  const originals = Reflect.get(target, ORIGINALS) as Record<Name, Method<Target, Name>>;
  originals[name] ??= (target[name] as Method<Target, Name>).bind(target) as Method<Target, Name>;
  target[name] = wrap(originals[name]);
}

/** The object as seen with some members replaced. The object itself stays as it is. */
export function viewOf<Target extends object>(target: Target, replaced: Partial<Target>): Target {
  return new Proxy(target, {
    get(_target, name) {
      if (Object.hasOwn(replaced, name)) return Reflect.get(replaced, name);
      // Private fields are not found through a proxy.
      const member = Reflect.get(target, name);
      return typeof member === "function" && name !== "constructor" ? member.bind(target) : member;
    },
  });
}
