/** A reason not to start that the user can mend. Its message is shown as it is, with no stack trace. */
export class StartupError extends Error {
  override readonly name = "StartupError";
}

/** Runs one step of the start, and says which step it was if it fails. */
export async function explained<T>(what: string, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (cause) {
    if (cause instanceof StartupError) throw cause;
    // Node reports a refused "localhost" as one error for each address, under an empty message.
    const error: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
    throw new StartupError(`${what}: ${error instanceof Error ? error.message : error}`, { cause });
  }
}
