import { quote, TicklessError } from "../../contract/errors.js";
import type { Warning } from "../../contract/warnings.js";
import type { UpdateWorkflow } from "../../contract/workflows.js";
import { DEFAULT_WORKFLOW, overlay } from "../../core/defaults.js";
import { checkDestination, isIpAddress } from "../../core/destination.js";
import { type Credentials, newWebhookSecret } from "../../engine/delivery/credentials.js";
import type { Invocation } from "../../engine/invocation.js";
import { hasOpenSequence, type WorkflowRow, type WorkflowSettings } from "../../store/workflows/workflows.js";
import { changedWorkflowFields } from "../events.js";
import { readLimits, refuseAmbiguousLimits } from "./limits.js";

const BOTH_SECRETS_SIGN_MS = 86_400_000;
const MAX_RETIRING_SECRETS = 3;
/** Cloudflare may end a request with a 524 soon after this. */
const WORKER_PATIENCE_SECS = 120;
const OUT_OF_REACH = "has a bare IP address, which a deployed Worker cannot call. Use a host name.";

type Options = Pick<WorkflowSettings, keyof typeof DEFAULT_WORKFLOW>;

export interface WorkflowPlan {
  workflow: WorkflowSettings;
  credentials: Credentials;
  /** The fields of the API that it changes. */
  changed: string[];
  warnings: Warning[];
}

/** `replace` resets what the input leaves out, `patch` keeps it. Both keep the secret and the pause. */
export async function planWorkflow(
  invocation: Invocation,
  id: string,
  input: UpdateWorkflow,
  current: WorkflowRow | undefined,
  mode: "replace" | "patch",
): Promise<WorkflowPlan> {
  const { clock, keyring, settings } = invocation;
  const batch = input.batch && { size: input.batch.size, mix_tenants: input.batch.mix_tenants ?? false };
  const options = overlay<Options>(DEFAULT_WORKFLOW, mode === "patch" ? current : undefined, { ...input, batch });
  refuseBatchWithoutEnvelope(options);
  if (options.batch && current && !current.batch && (await hasOpenSequence(invocation.database, id))) {
    const reason =
      "cannot be set while a sequence of this workflow is under way. Let those end, or use a new workflow.";
    throw new TicklessError("conflict", reason, "batch");
  }
  const { maxTimeoutSecs } = settings.budget;
  if (options.timeout_secs > maxTimeoutSecs) {
    const reason = `is over this host's ${maxTimeoutSecs}. For longer work, answer Tickless-Status: running and call back.`;
    throw new TicklessError("invalid_input", reason, "timeout_secs");
  }
  const limits = mode === "patch" && input.limits === undefined ? (current?.limits ?? null) : readLimits(input.limits);
  const given = mode === "patch" && input.defaults === undefined ? current?.defaults : input.defaults;
  const defaults = given && Object.keys(given).length > 0 ? given : null;
  const url =
    input.url === undefined && current ? current.url : checkDestination(input.url ?? "", settings.allowedPrivateHosts);
  if (!input.restored) {
    refuseAmbiguousLimits(limits, current?.limits);
    if (url !== current?.url && isOutOfReach(invocation, url))
      throw new TicklessError("invalid_destination", OUT_OF_REACH, "url");
  }

  // A replacement that brings a secret is the way to mend a workflow whose master secret is lost.
  const canStartOver = mode === "replace" && input.secret;
  const known =
    current &&
    (await keyring
      .open<Credentials>(id, current.sealed)
      .catch((error) => (canStartOver ? undefined : Promise.reject(error))));
  const secret = input.secret ?? known?.secret ?? newWebhookSecret();
  const retiring =
    known && known.secret !== secret ? [{ secret: known.secret, until: clock.now() + BOTH_SECRETS_SIGN_MS }] : [];
  retiring.push(...(known?.retiring ?? []).filter((each) => each.until > clock.now() && each.secret !== secret));
  const keepsHeaders = mode === "patch" && input.headers === undefined;
  const credentials: Credentials = {
    secret,
    retiring: retiring.slice(0, MAX_RETIRING_SECRETS),
    headers: keepsHeaders && known ? known.headers : fillHeaders(input.headers ?? {}, known?.headers ?? {}),
  };
  const sealed = await keyring.seal(id, credentials);
  const header_names = Object.keys(credentials.headers);
  const kept = { app: current?.app ?? null, paused: current?.paused ?? false };
  const workflow = { id, url, ...options, limits, defaults, ...kept, header_names, sealed };
  const changed = current ? changedWorkflowFields({ ...current, ...known }, { ...workflow, ...credentials }) : [];
  return { credentials, workflow, changed, warnings: hostWarnings(invocation, workflow) };
}

function refuseBatchWithoutEnvelope({ batch, body, method }: Options): void {
  if (!batch || (body === "envelope" && method !== "GET")) return;
  const fault = method === "GET" ? "a GET has no body" : `the body is ${quote(body)}`;
  const reason = `needs the envelope, which lists a batch's executions, but ${fault}. Change that, or set batch to null.`;
  throw new TicklessError("invalid_input", reason, "batch");
}

function isOutOfReach({ settings }: Invocation, url: string): boolean {
  return settings.host === "cloudflare" && isIpAddress(url, settings.allowedPrivateHosts);
}

function hostWarnings(invocation: Invocation, { id, url, timeout_secs }: WorkflowSettings): Warning[] {
  if (invocation.settings.host !== "cloudflare") return [];
  const warnings: Warning[] = [];
  if (timeout_secs > WORKER_PATIENCE_SECS) {
    const detail =
      `${quote(id)} has a timeout_secs over ${WORKER_PATIENCE_SECS}. Cloudflare may end a longer wait with a 524, and ` +
      "the job then runs again. For long work, answer Tickless-Status: running and call back.";
    warnings.push({ code: "long_timeout", detail });
  }
  if (isOutOfReach(invocation, url)) warnings.push({ code: "ip_address", detail: `${quote(id)} ${OUT_OF_REACH}` });
  return warnings;
}

/** Reads show null for each header's value, so null sent back keeps the stored one. */
function fillHeaders(given: Record<string, string | null>, stored: Record<string, string>): Record<string, string> {
  const storedValues = new Map(Object.entries(stored).map(([name, value]) => [name.toLowerCase(), value]));
  const entries = Object.entries(given).map(([name, value]) => {
    const filled = value?.trim() ?? storedValues.get(name.toLowerCase());
    if (filled !== undefined) return [name, filled];
    throw new TicklessError("invalid_input", `${quote(name)} has no stored value to keep. Give one.`, "headers");
  });
  return Object.fromEntries(entries);
}
