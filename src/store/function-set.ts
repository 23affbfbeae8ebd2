// Each release installs its SQL functions in a Postgres schema of its own, so that two releases can run side by side.
import { raw, type Sql } from "./sql.js";

/** The first change to any function after a release takes the next number. */
export const FUNCTION_SET_NUMBER = 3;

export function nameOfFunctionSet(number: number): string {
  return `tickless_v${number}`;
}

/** This name replaces the placeholder `FUNCTION_SET` in the files of `schema/functions/` when they are read. */
export const FUNCTION_SET: string = nameOfFunctionSet(FUNCTION_SET_NUMBER);

/** The same name, for use in a query. */
export const FUNCTIONS: Sql = raw(FUNCTION_SET);
