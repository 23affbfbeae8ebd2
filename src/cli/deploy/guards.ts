// What a deploy checks before it uploads anything. Cloudflare keeps no copy of a secret that has been replaced.
import { quote } from "../../contract/errors.js";
import { Keyring } from "../../engine/keyring.js";
import { findUnreadableWorkflow } from "../../operations/doctor/diagnose.js";
import { CommandError, type Context, EXIT } from "../context.js";
import { openDatabase } from "../database.js";
import { SETTINGS_FILE } from "../init/templates.js";
import { readAsWorker, type Variables } from "./settings.js";
import { hasWorker } from "./wrangler.js";

const QUERY_TIMEOUT_MS = 30_000;

/** New secrets would lock every app out of a running deployment, and make its stored webhook secrets unreadable. */
export async function refuseToReplace(context: Context, name: string): Promise<void> {
  if (!(await hasWorker(context, name))) return;
  throw new CommandError(
    `Your account already has a Worker named ${name}, and this folder does not have its secrets. To upgrade it, put its ${SETTINGS_FILE} here. For another deployment, use a new folder and give --name.`,
    "conflict",
    EXIT.failed,
  );
}

/** The file may have been written anew, or its secret damaged in a paste. The stored workflows tell. */
export async function refuseWrongSecret(context: Context, settings: Variables): Promise<void> {
  const { databaseUrl, secret, previousSecrets } = readAsWorker(settings);
  const database = openDatabase(context, databaseUrl, QUERY_TIMEOUT_MS);
  const id = await findUnreadableWorkflow(database, new Keyring(secret, previousSecrets));
  if (id === undefined) return;
  throw new CommandError(
    `Nothing was deployed: the workflow ${quote(id)} was encrypted under another TICKLESS_SECRET than ${SETTINGS_FILE} has, and could no longer be sent. Restore the file from your copy. To change the secret, put the earlier one in TICKLESS_SECRET_PREVIOUS.`,
    "conflict",
    EXIT.failed,
  );
}
