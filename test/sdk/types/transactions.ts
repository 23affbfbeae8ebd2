// Each database client's own type of transaction must be accepted as `tx`.
import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { Transaction as KyselyTransaction } from "kysely";
import type { PoolClient } from "pg";
import type { TransactionSql } from "postgres";
import { defineWorkflow } from "tickless-sdk/serve";

type DrizzleTransaction = Parameters<Parameters<NodePgDatabase["transaction"]>[0]>[0];
declare const tx: PoolClient | TransactionSql | DrizzleTransaction | KyselyTransaction<object>;

const remind = defineWorkflow({ id: "remind", run() {} });
await remind.cancel("k", { tx });
await remind.signal("k", "paid", {}, { tx });
// @ts-expect-error The schedule does not exist yet, so there is no answer.
(await remind.schedule({}, { run_at: "13d", tx })).id;
await remind.schedule({}, { run_at: "13d", tx });
// @ts-expect-error This is no transaction.
await remind.schedule({}, { run_at: "13d", tx: {} });
// @ts-expect-error In a transaction, a schedule is named by its key.
await remind.cancel(7, { tx });
