const SUPPORTED = "@mastra/core 1.85.0 up to 2, and is tested with 1.85.0";

export function unsupported(lack: string): TypeError {
  return new TypeError(`ticklessScheduler: this Mastra has no ${lack}. It supports ${SUPPORTED}.`);
}

/** Mastra's scheduling interfaces are in beta. A missing one must stop the start, and not a fire weeks later. */
export function requireFunctions(owner: string, object: object | undefined, names: string[]): void {
  const missing = names.filter((name) => typeof Reflect.get(object ?? {}, name) !== "function");
  if (missing.length > 0) throw unsupported(missing.map((name) => `${owner}.${name}`).join(", "));
}
