/** Splits what an import sends into requests that a deployment takes. */
import type { AppManifest } from "../../contract/apps.js";
import { LIMITS } from "../../contract/limits.js";
import { countBackslashes, countValues } from "../../core/json-text.js";

/** A batch fills half a request, because an answer repeats the content, and Vercel limits answers too. */
const MAX_SHARE = 0.5;

export function* inBatches<Item>(
  items: Item[],
  sentOf: (item: Item) => object,
  maxItems = Infinity,
): Generator<Item[]> {
  let batch: Item[] = [];
  let share = 0;
  for (const item of items) {
    const own = shareOfRequest(JSON.stringify(sentOf(item)));
    if (batch.length > 0 && (batch.length === maxItems || share + own > MAX_SHARE)) {
      yield batch;
      [batch, share] = [[], 0];
    }
    batch.push(item);
    share += own;
  }
  if (batch.length > 0) yield batch;
}

/** How much of a request this JSON fills, by the limit that it comes nearest to. */
function shareOfRequest(json: string): number {
  return Math.max(
    Buffer.byteLength(json) / LIMITS.requestBytes,
    // Content is counted against the stricter limit too, which at worst makes a batch smaller.
    countValues(json) / LIMITS.requestFieldValues,
    countBackslashes(json) / LIMITS.requestBackslashes,
  );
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
