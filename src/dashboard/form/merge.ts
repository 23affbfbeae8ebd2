/**
 * Saving must not undo an edit that someone else made while the form was open. So a save compares three versions: what
 * the form showed, what was typed into it, and what is stored now. It keeps both sides' changes, or shows the conflict.
 */
import { quote, TicklessError } from "../../contract/errors.js";
import { etagOf } from "../../operations/versions.js";
import type { Visit } from "../visit.js";
import { type Controls, type Errors, type Filled, type MergeList, readValues, type Values } from "./filled.js";

const SAVE_AGAIN = "Save again to replace that with yours.";
const MAX_TRIES = 5;

/** The form as if it had been opened on what is stored now. Where both sides changed a value, it has the typed one. */
export function rebase(controls: Controls, filled: Filled, current: Values): { merged: Filled; conflicts: Errors } {
  const stored = readValues(controls, new URLSearchParams(current));
  const { shown, values: typed } = filled;
  const { group, lists = {} } = controls;
  const values = { ...typed };
  const conflicts: Errors = {};
  const singles = controls.all.filter((control) => !group?.controls.includes(control)).map((control) => [control]);
  for (const unit of group ? [group.controls, ...singles] : singles) {
    const isSame = (a: Values, b: Values): boolean => unit.every((control) => a[control] === b[control]);
    const [control = ""] = unit;
    const mergeList = lists[control];
    if (isSame(typed, shown) || isSame(typed, stored)) {
      for (const each of unit) values[each] = stored[each] ?? "";
    } else if (mergeList) {
      const { text, conflict } = mergeList({ shown, typed, stored }, control);
      values[control] = text;
      if (conflict) conflicts[control] = `${conflict} ${SAVE_AGAIN}`;
    } else if (!isSame(stored, shown)) {
      if (unit === group?.controls) conflicts.form = changedMeanwhile(group.name, group.describe(stored));
      else conflicts[control] = changedMeanwhile("this", stored[control] ?? "");
    }
  }
  return { merged: { ...filled, values, shown: stored }, conflicts };
}

function changedMeanwhile(what: string, text: string): string {
  const change = text ? `changed ${what} to ${quote(text.replace(/\s+/g, " "))}` : `cleared ${what}`;
  return `Someone else has ${change} since you opened the form. ${SAVE_AGAIN}`;
}

export function linesOf(text = ""): string[] {
  return text.split("\n").filter((line) => line.trim());
}

/** Removes from the stored lines those that the person removed, and adds those that they added. */
export const mergeLines: MergeList = (versions, control) => {
  const [shown, typed, stored] = [versions.shown, versions.typed, versions.stored].map(
    (values) => new Set(linesOf(values[control])),
  ) as [Set<string>, Set<string>, Set<string>];
  const kept = [...typed].filter((line) => stored.has(line) || !shown.has(line));
  const theirs = [...stored].filter((line) => !shown.has(line) && !typed.has(line));
  return { text: [...kept, ...theirs].join("\n") };
};

/** A visit whose write fails if the schedule, workflow or calendar has changed since it was read. */
export function ifUnchanged(visit: Visit, asRead: object): Visit {
  return { ...visit, ifMatch: [etagOf(asRead) ?? ""] };
}

/** Reads, merges and saves again if another edit comes between the read and the write. */
export async function untilMerged<Result>(save: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await save();
    } catch (error) {
      if (tries === MAX_TRIES || !(error instanceof TicklessError && error.code === "precondition_failed")) throw error;
    }
  }
}
