export const LIMITS = {
  requestBytes: 8 * 1024 * 1024,
  /** Not counting the content of schedules in a list. */
  requestValues: 100_000,
  /** From this size on, JSON is written in pieces to spare memory. */
  largeBytes: 1024 * 1024,
  contentBytes: 256 * 1024,
  contentDepth: 64,
  resultBytes: 64 * 1024,
  nameCharacters: 200,
  namesBytes: 2400,
  urlCharacters: 2048,
  defaultPageSize: 50,
  pageSize: 500,
  /** A page of a list ends early once its content or results reach this size. Vercel answers at most 4.5 MB. */
  pageBytes: 3 * 1024 * 1024,
  pageValues: 200_000,
  countedExecutions: 10_000,
  batchSize: 1000,
  bulkPageSize: 500,
  backfillSize: 1000,
  idempotencySecs: 86_400,
  previewCount: 100,
} as const;
