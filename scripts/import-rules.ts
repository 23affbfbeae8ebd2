import { isBuiltin } from "node:module";
import { posix } from "node:path";

/** The parts of src/, from the top down. A part imports from its own row and the rows below. */
const LAYERS = [
  ["cli"],
  ["local", "testing"],
  ["schema"],
  ["hosts", "index"],
  ["scheduler", "settings", "variables"],
  ["http", "dashboard"],
  ["operations"],
  ["engine"],
  ["store"],
  ["sdk"],
  ["agent"],
  ["core", "calendar"],
  ["contract"],
];

/** The parser of feeds is an entry of its own, so that it can be loaded only when a feed comes. */
const CALENDAR_ENTRIES = /^calendar\/(index|stepping|syntax|feed\/read)\.js$/;
const MAY_USE_NODE = /^(cli\/|local\/|testing\/|schema\/|hosts\/(node|vercel)|store\/drivers\/(node|pg)|index\.)/;
const IMPORT = /(?:^(?:import|export)\b[^"'`;=]*?\bfrom\s*|^import\s*|\bimport\(\s*)["']([^"']+)["']/gm;

/** Says what is wrong with the imports of one file, whose path is relative to src/. Type imports count too. */
export function findImportFaults(file: string, source: string): string[] {
  if (layerOf(file) === -1) return [`src/${file} is in no layer: move it, or add it to scripts/import-rules.ts`];
  return importsOf(source).flatMap((specifier) => {
    const rule = brokenRule(file, specifier);
    return rule ? [`src/${file} imports ${specifier}: ${rule}`] : [];
  });
}

/** Names each circle of imports among the sources, whose keys are paths relative to src/. Type imports count too. */
export function findImportCircles(sources: Map<string, string>): string[] {
  const circles: string[] = [];
  const visited = new Set<string>();
  function visit(file: string, trail: string[]): void {
    if (trail.includes(file)) {
      circles.push(`These import each other: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`);
    }
    if (visited.has(file)) return;
    visited.add(file);
    const relative = importsOf(sources.get(file) ?? "").filter((specifier) => specifier.startsWith("."));
    for (const specifier of new Set(relative)) {
      visit(posix.join(posix.dirname(file), specifier).replace(/\.js$/, ".ts"), [...trail, file]);
    }
  }
  for (const file of sources.keys()) visit(file, []);
  return circles;
}

function importsOf(source: string): string[] {
  return Array.from(source.matchAll(IMPORT), ([, specifier = ""]) => specifier);
}

function brokenRule(file: string, specifier: string): string | undefined {
  if (specifier.startsWith("node:") || isBuiltin(specifier)) {
    return MAY_USE_NODE.test(file)
      ? undefined
      : "only cli/, local/ and the hosts that run on Node may use Node's modules";
  }
  if (!specifier.startsWith(".")) return undefined;

  const target = posix.join(posix.dirname(file), specifier);
  const [from, to] = [partOf(file), partOf(target)];
  if (layerOf(target) === -1) return "it lies outside the layers of src/";
  if (layerOf(target) < layerOf(file)) return `imports point down, and ${to} is above ${from}`;
  if (to === "store" && (from === "http" || from === "dashboard")) return `${from}/ goes through operations/`;
  if (to === "sdk" && !["sdk", "cli", "testing"].includes(from)) return "only cli/ and testing/ import sdk/";
  if (to === "calendar" && from !== "calendar" && !CALENDAR_ENTRIES.test(target)) {
    return "calendar/ is used through its index.ts, stepping.ts or syntax.ts, so export the name there";
  }
  if (MAY_USE_NODE.test(target) && !MAY_USE_NODE.test(file)) return "that would bring in Node's modules";
  return undefined;
}

function partOf(file: string): string {
  return file.replace(/[/.].*/, "");
}

function layerOf(file: string): number {
  return LAYERS.findIndex((parts) => parts.includes(partOf(file)));
}
