import { WINDOWS_TO_IANA_MAP } from "windows-iana";
import { intlName, looksLikeWindowsZone, resolveZone as resolveIanaZone } from "./name.js";

/** The IANA name of a zone, which may also be given as Windows, Outlook and .NET name it. */
export function resolveZone(text: string, field: string): string {
  return resolveIanaZone((looksLikeWindowsZone(text) && principalZoneOf(text)) || text, field);
}

/** Whether two IANA names are one zone, as Asia/Calcutta and Asia/Kolkata are. */
export function isSameZone(a: string, b: string): boolean {
  return a === b || intlName(a) === intlName(b);
}

/** Windows has one name for several zones: "W. Europe Standard Time" is Amsterdam's as much as it is Berlin's. */
export function isWindowsNameOf(text: string, zone: string): boolean {
  const members = entriesOf(text).flatMap(({ iana }) => iana);
  return members.includes(zone) || members.includes(intlName(zone) ?? zone);
}

function principalZoneOf(text: string): string | undefined {
  return entriesOf(text).find(({ territory }) => territory === "001")?.iana[0];
}

function entriesOf(text: string): { territory: string; iana: readonly string[] }[] {
  const wanted = text.trim().replace(/\s+/g, " ").toLowerCase();
  return WINDOWS_TO_IANA_MAP.filter(({ windowsName }) => windowsName.toLowerCase() === wanted);
}
