/** A workflow's timers in the app's own transaction. They go to Tickless's inbox, a table in the app's database. */
import type { Ask } from "./api.js";
import type { Platform } from "./platform.js";
import { testHost } from "./test-host.js";
import { type Action, runIn, type Statement, statementFor, type Transaction } from "./transaction.js";

/** One nudge covers the commits of the next seconds, so calls that follow it this closely send none. */
const NUDGE_EVERY_MS = 250;
const NUDGE_TIMEOUT_MS = 5000;
/** Where the transaction must wait for its nudge, it waits no longer than this. */
const AWAITED_NUDGE_TIMEOUT_MS = 500;

/** How one call reaches Tickless. */
export interface Way {
  platform: Platform;
  /** Throws if the app lacks Tickless's address or key. */
  connect(): Ask;
  /** Makes Tickless know the workflow, or throws. It is absent if the app cannot sync. */
  declare?(): Promise<void>;
}

export class Inbox {
  private nudgedAt = Number.NEGATIVE_INFINITY;

  async append(tx: Transaction, action: Action, request: object, way: Way): Promise<void> {
    if (await runIn(tx, statementOf(action, request, way.declare && true))) {
      await way.declare?.();
      await runIn(tx, statementOf(action, request));
    }
    await this.nudge(way);
  }

  async statement(request: object, way: Way): Promise<Statement> {
    await this.nudge(way);
    return statementOf("schedule", request);
  }

  /** A nudge only saves time, since the next tick finds the entry too. So it never fails the transaction. */
  private async nudge({ platform, connect }: Way): Promise<void> {
    const sinceLast = Date.now() - this.nudgedAt;
    if (sinceLast >= 0 && sinceLast < NUDGE_EVERY_MS && !testHost()) return;
    this.nudgedAt = Date.now();
    // Without waitUntil, a serverless host would drop the request when the app answers.
    const mustWait = platform.isServerless && !platform.waitUntil;
    const timeoutMs = mustWait ? AWAITED_NUDGE_TIMEOUT_MS : NUDGE_TIMEOUT_MS;
    try {
      const sent = connect()("POST", "/inbox/nudge", { timeoutMs }).catch(() => {});
      if (mustWait || testHost()) await sent;
      else platform.waitUntil?.(sent);
    } catch {
      // The app has no address or key for Tickless, or its request has ended.
    }
  }
}

/** schema/functions/inbox/append.sql explains the member `sdk`. */
function statementOf(action: Action, request: object, canSync?: boolean): Statement {
  const calledAt = testHost()?.now();
  const sdk = canSync || calledAt !== undefined ? { can_sync: canSync, called_at: calledAt } : undefined;
  return statementFor(action, { ...request, sdk });
}
