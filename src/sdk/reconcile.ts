/**
 * `workflow.reconcile()`. It lists the set as digests, reads the rows a group at a time, sends those that differ, and at
 * last cancels the members that no row named. For each schedule it holds two digests, and never the row itself.
 */
import { LIMITS } from "../contract/limits.js";
import type * as R from "../contract/reconcile.js";
import { type Ask, path, requireValues } from "./api.js";
import { TicklessApiError } from "./api-error.js";
import { type Fields, isAsListed, nameOf } from "./fingerprint.js";
import { refuseInvalidValues } from "./invalid-values.js";
import { messageOf } from "./outcome.js";
import type { CallOptions } from "./transport.js";

export interface ReconcileSettings extends CallOptions {
  /** Narrows the set. A row takes from it the scope fields and the tag that it leaves out. */
  filter?: R.ReconcileFilter;
  /** Lets it cancel over half of a set of ten or more. */
  force?: boolean;
  /** Only counts, and writes nothing. */
  dryRun?: boolean;
}

export interface ReconcileReport {
  created: number;
  updated: number;
  /** The rows that changed nothing, among them those whose schedule was written after the call began. */
  unchanged: number;
  cancelled: number;
  /** The rows that were refused. Their schedules are as they were. `key` is null for a row that has none. */
  errors: { key: string | null; detail: string }[];
}

/** Checks a row as the workflow would check a timer, and gives the fields of its create. */
export type RowReader = (row: Fields) => Promise<Fields>;

/** A row that must be sent. */
interface Difference {
  key: string;
  fields: Fields;
  characters: number;
}

/** How many rows are digested at once. Each digest is a promise, and one at a time would take several times as long. */
const GROUP_SIZE = 32;
/** JSON of this length is within every limit of a request, whatever it holds. A longer row is sent by itself. */
const REQUEST_CHARACTERS = 280_000;

export class Reconciliation {
  private readonly report: ReconcileReport = { created: 0, updated: 0, unchanged: 0, cancelled: 0, errors: [] };
  /** The set's members by name. A name's value becomes null once a row has it. */
  private readonly members = new Map<string, R.ReconcileMember | null>();
  /** The schedules that Tickless matched to a row, in case it reads some name otherwise than this SDK does. */
  private readonly matched = new Set<number | null>();
  private readonly route: string;
  private readonly callOptions: CallOptions;
  private start: Pick<R.ReconcileSet, "since" | "defaults"> = { since: 0, defaults: {} };
  private differences: Difference[] = [];
  private characters = 0;
  private hasNamelessRow = false;

  constructor(
    private readonly ask: Ask,
    workflowId: string,
    private readonly readRow: RowReader,
    private readonly settings: ReconcileSettings,
  ) {
    const { signal, timeoutMs, retries, filter } = settings;
    requireValues(filter, "filter.");
    this.route = path`/workflows/${workflowId}/reconcile`;
    this.callOptions = { signal, timeoutMs, retries };
  }

  async listSet(): Promise<void> {
    for (let after: number | null = 0; after !== null; ) {
      const query: object = { ...this.settings.filter, ...this.callOptions, after };
      const { members, next, ...start }: R.ReconcileSet = await this.ask("GET", this.route, query);
      if (after === 0) this.start = start;
      for (const member of members) this.members.set(member.name, member);
      after = next;
    }
  }

  async apply(rows: Iterable<unknown> | AsyncIterable<unknown>): Promise<ReconcileReport> {
    let group: Promise<() => Promise<void>>[] = [];
    const takeGroup = async (): Promise<void> => {
      for (const take of await Promise.all(group)) await take();
      group = [];
    };
    for await (const row of rows) {
      this.settings.signal?.throwIfAborted();
      if (group.push(this.examine({ ...(row as Fields) })) === GROUP_SIZE) await takeGroup();
    }
    await takeGroup();
    await this.sendDifferences();
    // A row without a name may stand for any of the members that are left.
    if (!this.hasNamelessRow) await this.cancelUnlisted().catch((error) => this.failAfterCreating(error));
    return this.report;
  }

  /** Rows are examined side by side. What this returns acts on the row, and is called in the order of the rows. */
  private async examine(row: Fields): Promise<() => Promise<void>> {
    const key = typeof row.key === "string" ? row.key : null;
    let name: string | undefined;
    let difference: Difference | undefined;
    let detail: string | undefined;
    try {
      name = await nameOf(row, this.start.defaults);
      difference = await this.compare(row, this.members.get(name));
    } catch (error) {
      detail = messageOf(error);
    }
    return async () => {
      if (name === undefined) this.hasNamelessRow = true;
      else if (this.members.get(name) === null) detail = "key: an earlier row has it too. Keep one of the two.";
      else this.members.set(name, null);
      if (detail !== undefined) this.report.errors.push({ key, detail });
      else if (difference) await this.queue(difference);
      else this.report.unchanged++;
    };
  }

  private async compare(row: Fields, member: R.ReconcileMember | null | undefined): Promise<Difference | undefined> {
    const read = await this.readRow(row);
    refuseInvalidValues(read);
    const json = JSON.stringify(read);
    const fields: Fields = JSON.parse(json);
    if (member && (await isAsListed(fields, member, this.start.defaults))) return undefined;
    return { key: row.key as string, fields: { ...fields, schedule_id: member?.id }, characters: json.length };
  }

  private async queue(difference: Difference): Promise<void> {
    const isFull = this.differences.length === LIMITS.batchSize;
    if (isFull || this.characters + difference.characters > REQUEST_CHARACTERS) await this.sendDifferences();
    this.differences.push(difference);
    this.characters += difference.characters;
  }

  private async sendDifferences(): Promise<void> {
    const { differences, report } = this;
    this.differences = [];
    this.characters = 0;
    while (differences.length > 0) {
      for (const { outcome, id, detail = "" } of await this.send(differences.map(({ fields }) => fields))) {
        const { key } = differences.shift() as Difference;
        this.matched.add(id);
        if (outcome === "refused") report.errors.push({ key, detail });
        else report[outcome]++;
      }
    }
  }

  /** Gives the results of the first rows, and of at least one. */
  private async send(rows: Fields[]): Promise<R.RowResult[]> {
    try {
      return (await this.post<R.ReconciledRows>(this.route, { rows })).results;
    } catch (error) {
      // A row can be at fault before the rows are told apart, as one of several megabytes is. Halving finds that row.
      if (!(error instanceof TicklessApiError) || (error.status !== 413 && error.field !== "body")) throw error;
      if (rows.length > 1) return this.send(rows.slice(0, rows.length >> 1));
      return [{ outcome: "refused", id: null, detail: error.detail }];
    }
  }

  private async cancelUnlisted(): Promise<void> {
    const unlisted: number[] = [];
    for (const member of this.members.values()) if (member && !this.matched.has(member.id)) unlisted.push(member.id);
    let { force } = this.settings;
    while (unlisted.length > 0) {
      const step = { total: unlisted.length, ids: unlisted.splice(-LIMITS.bulkPageSize), force };
      const { count, left } = await this.post<R.ReconcileCancelled>(`${this.route}/cancel`, step);
      this.report.cancelled += count;
      unlisted.push(...left);
      // The first request was judged for all of them, and Tickless would otherwise count the set again for each.
      force = true;
    }
  }

  /** Rows whose keys or scopes have changed trip the guard only once each has a second schedule, and both then run. */
  private failAfterCreating(error: unknown): never {
    const { created } = this.report;
    if (!(error instanceof TicklessApiError) || error.code !== "conflict" || created === 0) throw error;
    const detail = `${error.detail} It has already created ${created} for rows with a new key or scope, and those run beside the old ones.`;
    throw new TicklessApiError({ ...error, detail, server_time: error.serverTime }, { cause: error });
  }

  private post<Answer>(route: string, step: object): Promise<Answer> {
    const { filter, dryRun } = this.settings;
    const body = { ...step, since: this.start.since, filter, dry_run: dryRun };
    return this.ask("POST", route, this.callOptions, { body, repeatable: true });
  }
}
