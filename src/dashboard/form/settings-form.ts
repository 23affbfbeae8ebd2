import type { TicklessError } from "../../contract/errors.js";
import { authorize } from "../../operations/caller.js";
import type { Page, Visit } from "../visit.js";
import type { FormState } from "./editor.js";
import { type Controls, type Errors, type Filled, openForm, placeFailure, readForm, type Values } from "./filled.js";
import { ifUnchanged, rebase, untilMerged } from "./merge.js";

/** The form of something that belongs to the whole deployment. `id` is empty while it is being created. */
interface SettingsForm {
  controls: Controls;
  /** `stored` is the answer of the operation that read it. */
  read(visit: Visit, id: string): Promise<{ stored: object; values: Values }>;
  /** Answers where to go next, what is wrong, or as text what the person must agree to first. */
  save(visit: Visit, filled: Filled, id: string): Promise<Response | Errors | string>;
  controlOf(refusal: TicklessError, filled: Filled): string;
  page(visit: Visit, state: FormState, id: string): Page;
}

export function settingsForm(form: SettingsForm): (visit: Visit, id: string) => Promise<Page | Response> {
  async function save(visit: Visit, filled: Filled, id: string): Promise<Page | Response> {
    const result = await form.save(visit, filled, id);
    if (typeof result === "string")
      return form.page(visit, { ...filled, errors: {}, question: result, status: 200 }, id);
    return result instanceof Response ? result : form.page(visit, { ...filled, errors: result, status: 400 }, id);
  }

  async function edit(visit: Visit, posted: Filled, id: string): Promise<Page | Response> {
    const { stored, values } = await form.read(visit, id);
    const { merged, conflicts } = rebase(form.controls, posted, values);
    if (Object.keys(conflicts).length > 0) return form.page(visit, { ...merged, errors: conflicts, status: 409 }, id);
    return save(ifUnchanged(visit, stored), merged, id);
  }

  return async (visit, id) => {
    authorize(visit, "workflows:write");
    const posted = await readForm(visit, form.controls);
    if (!posted) {
      const opened = openForm(form.controls, id ? (await form.read(visit, id)).values : {}, id !== "");
      return form.page(visit, { ...opened, errors: {}, status: 200 }, id);
    }
    try {
      return await (id ? untilMerged(() => edit(visit, posted, id)) : save(visit, posted, id));
    } catch (error) {
      const failure = placeFailure(visit, error, (refusal) => form.controlOf(refusal, posted));
      return form.page(visit, { ...posted, ...failure }, id);
    }
  };
}
