import type { TicklessError } from "../../contract/errors.js";
import { authorize } from "../../operations/caller.js";
import type { Page, Visit } from "../visit.js";
import type { FormState } from "./editor.js";
import { type Controls, type Errors, type Filled, openForm, placeFailure, readForm, type Values } from "./filled.js";

/** The form of something that belongs to the whole deployment. `id` is empty while it is being created. */
interface SettingsForm {
  controls: Controls;
  read(visit: Visit, id: string): Promise<Values>;
  /** Answers where to go next, or what is wrong. */
  save(visit: Visit, filled: Filled, id: string): Promise<Response | Errors>;
  controlOf(refusal: TicklessError, filled: Filled): string;
  page(visit: Visit, state: FormState, id: string): Page;
}

export function settingsForm(form: SettingsForm): (visit: Visit, id: string) => Promise<Page | Response> {
  return async (visit, id) => {
    authorize(visit, "workflows:write");
    const posted = await readForm(visit, form.controls);
    if (!posted) {
      const opened = openForm(form.controls, id ? await form.read(visit, id) : {}, id !== "");
      return form.page(visit, { ...opened, errors: {}, status: 200 }, id);
    }
    try {
      const result = await form.save(visit, posted, id);
      return result instanceof Response ? result : form.page(visit, { ...posted, errors: result, status: 400 }, id);
    } catch (error) {
      const failure = placeFailure(visit, error, (refusal) => form.controlOf(refusal, posted));
      return form.page(visit, { ...posted, ...failure }, id);
    }
  };
}
