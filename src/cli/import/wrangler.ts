import * as z from "zod";
import { refuseAmbiguous } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { parseUrl } from "../../core/url.js";
import { CommandError } from "../context.js";
import { fromCloudflareCron } from "./cloudflare-cron.js";
import { emptyPlan, type Plan, refusal, type Source, SWITCH_OVER, stableName } from "./plan.js";

const Worker = z.object({
  name: z.string().nullish(),
  triggers: z.object({ crons: z.array(z.string()).nullish() }).nullish(),
});
const Configuration = Worker.extend({ env: z.record(z.string(), Worker).nullish() });

/** The most that Tickless allows on every host. */
const TIMEOUT_SECS = 240;

export function planWrangler({ document, file, to, environment }: Source): Plan {
  const top = parseInput(Configuration, document);
  const environments = new Map(Object.entries(top.env ?? {}));
  const chosen = environment === undefined ? top : environments.get(environment);
  if (!chosen) {
    const known = environments.size > 0 ? `It has: ${[...environments.keys()].join(", ")}.` : "Leave --env out.";
    throw new CommandError(`${file} has no environment ${quote(environment ?? "")}. ${known}`);
  }
  // An environment without triggers of its own inherits them, as in wrangler.
  const crons = (chosen.triggers ?? top.triggers)?.crons ?? [];
  const others = [...environments].filter(([, worker]) => worker !== chosen && worker.triggers?.crons?.length);
  const aboutOthers = `These environments have crons of their own: ${others.map(([name]) => name).join(", ")}. Choose one with --env.`;
  if (crons.length === 0) {
    const where = environment === undefined ? "at its top level" : `for ${quote(environment)}`;
    throw new CommandError(`${file} declares no crons ${where}.${others.length > 0 ? ` ${aboutOthers}` : ""}`);
  }
  if (!to) {
    throw new CommandError(
      "Only Cloudflare can call a Worker's scheduled handler. Add a route that runs it (docs/moving.md has one), " +
        "and give its address with --to.",
    );
  }

  const url = parseUrl(to)?.href ?? to;
  const name = chosen.name ?? [top.name ?? "worker", environment].filter(Boolean).join("-");
  const id = stableName(name, url);
  const plan = emptyPlan();
  plan.workflows.push({ id, paused: false, fields: { url, timeout_secs: TIMEOUT_SECS } });
  for (const original of crons) {
    try {
      const cron = fromCloudflareCron(original);
      refuseAmbiguous({ cron });
      const key = stableName(name, url, cron);
      // The handler gets the expression as it was written, since it may compare it with its own copy.
      const fields = { key, workflow_id: id, cron, timezone: "UTC", params: { cron: original }, max_retries: 0 };
      plan.schedules.push({ fields: { ...fields, label: name.slice(0, 200), paused: true } });
    } catch (error) {
      if (!(error instanceof TicklessError)) throw error;
      plan.refused.push(refusal("schedule", original, error.reason));
    }
  }
  plan.notes.push(`The route verifies requests with the secret at GET /workflows/${id}/secret.`, SWITCH_OVER);
  if (environment === undefined && others.length > 0) plan.notes.push(aboutOthers);
  return plan;
}
