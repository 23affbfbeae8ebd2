/** A slot is a whole second, in Unix seconds, in which something is due. */
export function slotOf(instant: number): number {
  return Math.ceil(instant / 1000);
}

export function iso(instant: number): string;
export function iso(instant: number | null): string | null;
export function iso(instant: number | null): string | null {
  return instant === null ? null : new Date(instant).toISOString();
}
