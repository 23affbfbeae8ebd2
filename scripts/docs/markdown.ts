export const code = (text: string): string => `\`${text}\``;

/** The anchor that GitHub gives a heading. */
export function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}

/** Biome lines up the columns afterwards. */
export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

/** Makes one text of phrases and sentences. Schemas hold plain text, so names such as run_at are marked as code here. */
export function sentences(...parts: (string | undefined | false)[]): string {
  return parts
    .filter((part) => typeof part === "string" && part !== "")
    .map((part) => String(part).replace(/(?<![.:])$/, "."))
    .join(" ")
    .replace(/`[^`]*`|\w+:\/\/[^\s,]*\w|(?<!\S)\/\w[\w/]*|\b[A-Za-z]+_\w*|<\w+>/g, (name) =>
      name.startsWith("`") ? name : code(name),
    );
}

export const capitalised = (phrase: string): string => phrase.charAt(0).toUpperCase() + phrase.slice(1);

export const number = (value: number): string => value.toLocaleString("en-US");
