import * as z from "zod";

export const Warning = z
  .object({
    code: z.string().describe("A stable name for the kind of warning."),
    detail: z.string().describe("What happened, in words."),
  })
  .meta({ id: "Warning" });

/** For the answer to a write, a preview or a page of the agenda or of an export. */
export const warningsField = {
  warnings: z.array(Warning).optional().describe("What was accepted, and may not mean what the caller thinks."),
};

export type Warning = z.infer<typeof Warning>;

/** The field is absent when there are none. */
export function withWarnings<Answer extends object>(
  answer: Answer,
  warnings: Warning[] = [],
): Answer & { warnings?: Warning[] } {
  return warnings.length > 0 ? { ...answer, warnings } : answer;
}

const IDS_NAMED = 20;

/** Lists the first few ids, for a warning's detail. */
export function nameIds(ids: number[]): string {
  return ids.slice(0, IDS_NAMED).join(", ") + (ids.length > IDS_NAMED ? ", …" : "");
}
