import { createHash } from "node:crypto";

/** Numbers in [0, 1) that depend on the seed alone. */
export function seededRandom(seed: string | number): () => number {
  let block = Buffer.alloc(0);
  let offset = 0;
  let blocks = 0;
  return () => {
    if (offset === block.length) {
      block = createHash("shake128", { outputLength: 1024 }).update(`${seed}/${blocks++}`).digest();
      offset = 0;
    }
    offset += 4;
    return block.readUInt32LE(offset - 4) / 2 ** 32;
  };
}
