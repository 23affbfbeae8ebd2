export const LIMITS = {
  /** Vercel takes no more. `npm run measure-memory` shows that a request at these limits fits a 96 MB heap. */
  requestBytes: 4_500_000,
  requestValues: 300_000,
  /** The values outside schedules' content. Each can be a fault, which takes far more memory than the value. */
  requestFieldValues: 100_000,
  /** Content is wrapped in JSON twice on its way to Postgres, and each time its escapes double in length. */
  requestBackslashes: 300_000,
  contentBytes: 256 * 1024,
  contentDepth: 64,
  resultBytes: 64 * 1024,
  /** The most that a webhook with a batch of executions holds, and the most that is read of its answer. */
  batchWebhookBytes: 1024 * 1024,
  executionsInBatch: 1000,
  nameCharacters: 200,
  namesBytes: 2400,
  urlCharacters: 2048,
  defaultPageSize: 50,
  pageSize: 500,
  /** A page of a list ends early once its content or results reach this size. Vercel answers at most 4.5 MB. */
  pageBytes: 3 * 1024 * 1024,
  pageValues: 200_000,
  countedExecutions: 10_000,
  /** Every sync reads all of an app's content. An export may hold an app of 8 MiB, and storing it adds a little. */
  appContentBytes: 9 * 1024 * 1024,
  batchSize: 1000,
  bulkPageSize: 500,
  backfillSize: 1000,
  idempotencySecs: 86_400,
  previewCount: 100,
} as const;
