import type { SyncApp } from "../../contract/apps.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { alarmWorkflowOf } from "../../core/mastra-alarms.js";
import type { Credentials } from "../../engine/delivery/credentials.js";
import type { AppSettings, AppState } from "../../store/apps.js";
import type { Call } from "../caller.js";

/**
 * Refuses a sync that has nothing in common with the app stored under its name. Two apps with one name would otherwise
 * remove each other's schedules at every deploy.
 */
export async function requireSameApp(
  { keyring }: Call,
  { id, url }: AppSettings,
  { secret, workflows }: SyncApp,
  state: AppState,
): Promise<void> {
  const own = state.workflows.filter(({ app }) => app === id);
  // An app without workflows has nothing to lose, and no secret to be known by.
  if (!state.app || state.app.url === url || own.length === 0) return;
  const declared = new Set(workflows.map((workflow) => workflow.id));
  // A Mastra app's workflow is named after the app, so any two with one name have it in common.
  if (own.some((workflow) => declared.has(workflow.id) && workflow.id !== alarmWorkflowOf(id))) return;
  for (const workflow of own) {
    const known = await keyring.open<Credentials>(workflow.id, workflow.sealed).catch(() => undefined);
    if (known && [known, ...known.retiring].some((each) => each.secret === secret)) return;
  }
  const reason = `${quote(id)} is the name of another app, at ${new URL(state.app.url).host}: this one has neither its address, its secret nor any of its workflows. Give this one another name. To replace that app, use force=true.`;
  throw new TicklessError("conflict", reason, "app");
}
