import { readFileSync, writeFileSync } from "node:fs";

/** What the `cpu` scenario measures, and the monthly bills build on. CPU is in milliseconds. */
export interface UnitCosts {
  workerMsPerIdleTick: number;
  workerMsPerSweep: number;
  /** With its one execution. */
  workerMsPerWake: number;
  /** To a consumer that takes 100 ms, and so mostly through sender objects. */
  workerMsPerExecution: number;
  postgresMsPerWake: number;
  postgresMsPerExecution: number;
  /** The same two for an execution that shares its webhook with 99 others. */
  workerMsPerBatchItem: number;
  postgresMsPerBatchItem: number;
  /** A finished row of the history, with its indexes. */
  bytesPerExecution: number;
}

export const UNIT_NAMES: Record<keyof UnitCosts, string> = {
  workerMsPerIdleTick: "Worker CPU per idle tick, ms",
  workerMsPerSweep: "Worker CPU per tick that sweeps, ms",
  workerMsPerWake: "Worker CPU per wake with one execution, ms",
  workerMsPerExecution: "Worker CPU per execution in a burst, ms",
  postgresMsPerWake: "Postgres CPU per wake with one execution, ms",
  postgresMsPerExecution: "Postgres CPU per execution in a burst, ms",
  workerMsPerBatchItem: "Worker CPU per execution in batches of 100, ms",
  postgresMsPerBatchItem: "Postgres CPU per execution in batches of 100, ms",
  bytesPerExecution: "Bytes stored per execution",
};

const FILE = new URL("unit-costs.json", import.meta.url);

export const readUnitCosts = (): UnitCosts => JSON.parse(readFileSync(FILE, "utf8"));
export const saveUnitCosts = (costs: UnitCosts): void => writeFileSync(FILE, `${JSON.stringify(costs, null, 2)}\n`);
