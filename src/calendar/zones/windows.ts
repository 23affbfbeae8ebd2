import { WINDOWS_TO_IANA_MAP } from "windows-iana";
import { looksLikeWindowsZone, resolveZone as resolveIanaZone } from "./name.js";

/** The IANA name of a zone, which may also be given as Windows, Outlook and .NET name it. */
export function resolveZone(text: string, field: string): string {
  return resolveIanaZone((looksLikeWindowsZone(text) && principalZoneOf(text)) || text, field);
}

function principalZoneOf(text: string): string | undefined {
  const wanted = text.trim().replace(/\s+/g, " ").toLowerCase();
  const entry = WINDOWS_TO_IANA_MAP.find(
    ({ windowsName, territory }) => territory === "001" && windowsName.toLowerCase() === wanted,
  );
  return entry?.iana[0];
}
