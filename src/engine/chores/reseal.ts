import { findSealedUnder, replaceSeals } from "../../store/workflows/workflows.js";
import type { Invocation } from "../invocation.js";

const PAGE_SIZE = 200;
const MAX_READS = 5;

export interface Resealed {
  count: number;
  more: boolean;
  /** Workflows that none of the configured secrets can open. */
  unreadable: string[];
}

/** Encrypts workflows' credentials under the current master secret, so that the previous one can be dropped. */
export async function resealSecrets({ database, keyring, log }: Invocation): Promise<Resealed> {
  const prefix = await keyring.sealPrefix();
  const seals: { id: string; was: string; sealed: string }[] = [];
  const unreadable: string[] = [];
  let more = true;
  for (let reads = 0, after = ""; more && seals.length === 0 && reads < MAX_READS; reads++) {
    const workflows = await findSealedUnder(database, prefix, after, PAGE_SIZE);
    for (const { id, sealed: was } of workflows) {
      const credentials = await keyring.open(id, was).catch(() => undefined);
      if (credentials) seals.push({ id, was, sealed: await keyring.seal(id, credentials) });
      else unreadable.push(id);
      after = id;
    }
    more = workflows.length === PAGE_SIZE;
  }
  if (seals.length > 0) {
    await replaceSeals(database, seals);
    log({ level: "info", event: "resealed", workflows: seals.length, more });
  }
  return { count: seals.length, more: more && seals.length > 0, unreadable };
}
