import { ADVISED_LABEL_CHARACTERS } from "../contract/agent-tool.js";

const graphemes = new Intl.Segmenter("en", { granularity: "grapheme" });

/** The text if it has at most `max` characters, else its start and an ellipsis. Emoji and accents stay whole. */
export function shorten(text: string, max: number): string {
  const head = text.slice(0, 2 * max + 2);
  if (Array.from(head).length <= max) return text;
  let end = 0;
  let room = max - 1;
  for (const { segment } of graphemes.segment(head)) {
    room -= Array.from(segment).length;
    if (room < 0) break;
    end += segment.length;
  }
  return `${text.slice(0, end)}…`;
}

export function deriveLabel(text: string | null | undefined): string | undefined {
  const line = text?.replace(/\s+/g, " ").trim();
  if (!line) return undefined;
  const label = shorten(line, ADVISED_LABEL_CHARACTERS);
  if (label === line) return label;
  const cut = label.length - 1;
  const wordEnd = line.lastIndexOf(" ", cut);
  return wordEnd >= cut / 2 ? `${line.slice(0, wordEnd)}…` : label;
}
