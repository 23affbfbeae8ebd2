/** Splits what an import sends into requests that a deployment takes. */
import type { AppManifest } from "../../contract/apps.js";
import { LIMITS } from "../../contract/limits.js";
import { countValues } from "../../core/json-text.js";

// Half of what a request may hold, because an answer repeats the content, and Vercel limits answers too.
const BATCH_BYTES = LIMITS.requestBytes / 2;
const BATCH_VALUES = LIMITS.requestValues / 2;

export function* inBatches<Item>(
  items: Item[],
  sentOf: (item: Item) => object,
  maxItems = Infinity,
): Generator<Item[]> {
  let batch: Item[] = [];
  let [bytes, values] = [0, 0];
  for (const item of items) {
    const json = JSON.stringify(sentOf(item));
    const [ownBytes, ownValues] = [Buffer.byteLength(json), countValues(json) + 1];
    const fits = batch.length < maxItems && bytes + ownBytes <= BATCH_BYTES && values + ownValues <= BATCH_VALUES;
    if (!fits && batch.length > 0) {
      yield batch;
      [batch, bytes, values] = [[], 0, 0];
    }
    batch.push(item);
    bytes += ownBytes;
    values += ownValues;
  }
  if (batch.length > 0) yield batch;
}

/** Manifests that together declare the app. A workflow whose entries are spread over several is in each of them. */
export function partsOf(manifest: AppManifest): AppManifest[] {
  const pieces = manifest.workflows.flatMap(({ schedule, ...workflow }) => {
    const entries = [schedule ?? []].flat();
    return (entries.length > 0 ? entries : [undefined]).map((entry) => ({ workflow, entry }));
  });
  return Array.from(
    inBatches(pieces, (piece) => piece),
    (batch) => ({
      ...manifest,
      workflows: Array.from(new Set(batch.map(({ workflow }) => workflow)), (workflow) => ({
        ...workflow,
        schedule: batch.flatMap((piece) => (piece.workflow === workflow && piece.entry) || []),
      })),
    }),
  );
}
