/** The caller of an entry has long had its answer, so a refusal is recorded as a failed schedule instead (P9). */
import { quote } from "../../contract/errors.js";
import { LIMITS } from "../../contract/limits.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { EMPTY_CONTENT } from "../../core/defaults.js";
import { isDeeperThan, pick, storable } from "../../core/json.js";
import { parseKeepingDigits } from "../../core/json-text.js";
import type { Invocation } from "../../engine/invocation.js";
import { type Entry, type RefusalRecord, recordRefusals, takeEntries } from "../../store/inbox.js";

/** Says that these entries of a batch cannot be applied, each for its reason. Nothing of the batch was written. */
export class Refusals extends Error {
  override readonly name = "Refusals";

  constructor(readonly reasons: Map<Entry, string>) {
    super("some entries of the inbox were refused");
  }
}

export async function refuse({ clock, database, log, wakeups }: Invocation, { reasons }: Refusals): Promise<void> {
  const records = [...reasons].map(([entry, reason]) => recordOf(entry, reason));
  // The touch makes the next tick do its chores, which raise the alert.
  await wakeups.beforeWrite();
  await database.batch([takeEntries([...reasons.keys()]), recordRefusals(clock.now(), records)]);
  log({ level: "warn", event: "inbox_refused", count: records.length });
}

/** The request is kept in the schedule's content, so that it can be corrected and sent again. */
function recordOf(entry: Entry, reason: string): RefusalRecord {
  const given = parseKeepingDigits(entry.request) as Record<string, unknown>;
  const {
    params = {},
    sdk: _,
    ...request
  } = isDeeperThan(given, LIMITS.contentDepth - 1) ? ({} as typeof given) : given;
  const call = `tickless.${entry.action}${entry.key === null ? "" : ` of ${quote(entry.key)}`}`;
  return {
    entry: pick(entry, ["action", "workflow_id", "key", ...SCOPE_FIELDS]),
    label: `Refused: ${call}`,
    content: JSON.stringify({ ...EMPTY_CONTENT, params, metadata: { request } }),
    error: storable(`${reason} (From ${call}, in an app's transaction.)`, 2000),
  };
}
