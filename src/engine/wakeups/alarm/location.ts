/** An object stays where it was first called, and the cron trigger may call it from any continent. So it gets a hint. */
export const LOCATIONS: readonly string[] = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"];

/** The first that matches counts. Neon's host names hold the region of AWS or Azure. */
const REGIONS: [RegExp, string][] = [
  [/\.(us-west-\d|westus\d?)\./, "wnam"],
  [/\.(us-east-\d|eastus\d?)\./, "enam"],
  [/\.sa-east-\d\./, "sam"],
  [/\.(eu-[a-z]+-\d|gwc)\./, "weur"],
  [/\.ap-southeast-2\./, "oc"],
  [/\.ap-[a-z]+-\d\./, "apac"],
];

export function locationOf(databaseHost: string): string | undefined {
  return REGIONS.find(([region]) => region.test(databaseHost))?.[1];
}
