import { initial } from "./0001-initial/index.js";

export interface Migration {
  version: number;
  name: string;
  /** One statement each, as Neon's HTTP driver requires. */
  statements: string[];
}

/** Forward only. The previous release must keep running on the result: see docs/architecture.md. */
export const MIGRATIONS: Migration[] = [{ version: 1, name: "initial", statements: initial }];
