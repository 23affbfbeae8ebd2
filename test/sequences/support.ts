import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { appScenario } from "../sdk/support.js";
import { START } from "../support/scenario.js";

export { DAY, HOUR, isoAt, MINUTE, SECOND } from "../support/scenario.js";

export const KEY = "drip:1";

/** The real scheduler, and an app whose one workflow, `drip`, runs `run`. The clock starts on a Monday, at midnight UTC. */
export async function sequenceScenario(run, settings = {}, worldOptions = {}) {
  // The timer sleeps through days in which a cron trigger would tick every minute.
  const base = await appScenario({ wakeups: "timer", ...worldOptions });
  const { world, options, mount, ok } = base;
  /** Each piece of work that was done, with the second at which it was. */
  const done: [string, number][] = [];
  const errors: Error[] = [];
  const work = (name: string, result?: unknown) => () => {
    done.push([name, (world.now() - START) / 1000]);
    return result;
  };
  let drip = defineWorkflow({ id: "drip", run });
  let handler = serve({ workflows: [], ...options });

  async function deploy(nextRun, nextSettings = settings) {
    drip = defineWorkflow({ id: "drip", ...nextSettings, run: (context) => nextRun({ ...context, work }) });
    handler = mount(serve({ workflows: [drip], ...options, onError: (error: Error) => errors.push(error) }));
    await world.run(handler.sync());
  }
  await deploy(run);

  return {
    ...base,
    done,
    errors,
    deploy,
    names: () => done.map(([name]) => name),
    /** It starts in the first second. */
    begin: (fields = {}, input = {}) => world.run(drip.schedule(input, { run_at: "1s", key: KEY, ...fields })),
    signal: (name: string, data?: unknown) => ok("POST", `/schedules/${KEY}/signals`, { name, data }),
    execution: async () => (await base.history(KEY)).at(-1),
    drip: () => drip,
    /** Hands a webhook to the app once more. */
    redeliver: ({ url, method, headers, text }) => handler(new Request(url, { method, headers, body: text })),
  };
}

export const outline = ({ steps }) => steps.map(({ name, status }) => `${name}: ${status}`);
