/** Tells the test where this process has got to, and waits for its word. The test may kill the process instead. */
export async function reach(point: string, subject: string, runId?: string): Promise<void> {
  const body = JSON.stringify({ point, subject, runId, instance: process.env.INSTANCE });
  await (await fetch(process.env.WITNESS_URL, { method: "POST", body })).text();
}

/** The store, with a point before and after each write that a crash could part from what follows it. */
export function witnessed(storage) {
  const { schedules } = storage.stores;
  for (const [method, name] of [
    ["createSchedule", "write"],
    ["updateScheduleNextFire", "claim"],
  ]) {
    const original = schedules[method].bind(schedules);
    schedules[method] = async (first, ...rest) => {
      await reach(`before ${name}`, first.id ?? first);
      const result = await original(first, ...rest);
      await reach(`after ${name}`, first.id ?? first);
      return result;
    };
  }
  return storage;
}
