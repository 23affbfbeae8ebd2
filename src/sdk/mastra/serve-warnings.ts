/** `serveMastra` fires only the schedules on workflows, and cannot stop Mastra from firing them too. */
import { intercept } from "./intercept.js";
import type { MastraInstance, WholeMastra } from "./types.js";

const REMEDY = "To have all of Mastra's schedules fire once, use ticklessScheduler() in place of serveMastra().";
const LISTED_IDS = 5;

export class ServeWarnings {
  private readonly said = new Set<string>();
  private readonly mastra: WholeMastra;
  private hasReadStorage = false;

  constructor(mastra: MastraInstance) {
    this.mastra = mastra as WholeMastra;
  }

  neverFires(what: string): void {
    this.warn(`serveMastra will not fire ${what}`);
  }

  /** From now on, warns as soon as there is cause. */
  watch(declaresSchedules: boolean): void {
    const { mastra } = this;
    const ofAgents = Object.values(mastra.listAgents?.() ?? {}).filter((each) => each.getDeclaredSchedules?.().length);
    if (ofAgents.length > 0) this.neverFires(`the schedules of the agents ${listOf(ofAgents)}.`);
    const checkLoop = (): void => {
      if (declaresSchedules && this.isLoopRunning()) this.firesTwice("is running");
    };
    checkLoop();
    intercept(mastra, "startWorkers", (start) => (name) => start(name).finally(checkLoop));
    if (!mastra.schedules) return;
    intercept(mastra.schedules, "create", (create) => async (input) => {
      const created = await create(input);
      if (!this.isLoopRunning()) this.neverFires("schedules that are made through Mastra.");
      return created;
    });
  }

  /** Once, for what other processes have done. Never throws. */
  async readStorage(): Promise<void> {
    if (this.hasReadStorage || this.isLoopRunning()) return;
    this.hasReadStorage = true;
    try {
      const store = await this.mastra.getStorage()?.getStore("schedules");
      const rows = (await store?.listSchedules({ status: "active" })) ?? [];
      // Only a running loop keeps a schedule that has fired ahead of the clock.
      const isKeptUp = rows.some(
        ({ id, lastFireAt, nextFireAt }) => id.startsWith("wf_") && lastFireAt && nextFireAt > Date.now(),
      );
      const others = rows.filter(({ id }) => !id.startsWith("wf_"));
      if (isKeptUp) this.firesTwice("seems to run in another process");
      else if (others.length > 0) this.neverFires(`these schedules in Mastra's storage: ${listOf(others)}.`);
    } catch {
      this.hasReadStorage = false;
    }
  }

  private isLoopRunning(): boolean {
    return this.mastra.getWorker?.("scheduler")?.isRunning === true;
  }

  private firesTwice(how: string): void {
    this.warn(`Mastra's own scheduler ${how}, so each run happens twice. Set scheduler: { enabled: false }.`);
  }

  private warn(message: string): void {
    if (!this.said.has(message)) console.warn(`Tickless: ${message} ${REMEDY}`);
    this.said.add(message);
  }
}

function listOf(items: { id: string }[]): string {
  const more = items.length > LISTED_IDS ? ` and ${items.length - LISTED_IDS} more` : "";
  const ids = items.slice(0, LISTED_IDS).map(({ id }) => JSON.stringify(id));
  return ids.join(", ") + more;
}
