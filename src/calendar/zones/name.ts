import { quote, TicklessError } from "../../contract/errors.js";
import { BoundedCache } from "../cache.js";

const MAX_LENGTH = 100;
const REMEDY = "Use an IANA name, such as America/New_York, Europe/Berlin or UTC.";

/** What people mean by common abbreviations. */
const PLACES: [RegExp, string][] = [
  [/^E[SD]?T$/, "America/New_York"],
  [/^CST$/, "America/Chicago or Asia/Shanghai"],
  [/^CD?T$/, "America/Chicago"],
  [/^M[SD]?T$/, "America/Denver or America/Phoenix"],
  [/^P[SD]?T$/, "America/Los_Angeles"],
  [/^AK[SD]T$/, "America/Anchorage"],
  [/^A[SD]T$/, "America/Halifax or Asia/Riyadh"],
  [/^HST$/, "Pacific/Honolulu"],
  [/^BRT$/, "America/Sao_Paulo"],
  [/^BST$/, "Europe/London"],
  [/^WES?T$/, "Europe/Lisbon"],
  [/^[CM]ES?T$/, "Europe/Berlin or Europe/Paris"],
  [/^EES?T$/, "Europe/Athens"],
  [/^MSK$/, "Europe/Moscow"],
  [/^IST$/, "Asia/Kolkata, Asia/Jerusalem or Europe/Dublin"],
  [/^SGT$/, "Asia/Singapore"],
  [/^HKT$/, "Asia/Hong_Kong"],
  [/^JST$/, "Asia/Tokyo"],
  [/^KST$/, "Asia/Seoul"],
  [/^AE[SD]?T$/, "Australia/Sydney"],
  [/^NZ[SD]?T$/, "Pacific/Auckland"],
];

/** Intl takes these, though they are abbreviations or not IANA's. The exceptions are UTC and three countries. */
const NOT_A_ZONE = /^(?!UTC|UCT|GMT|PRC|ROC|ROK)[A-Z]{3}$|^SYSTEMV\//;

/** The words of aliases that are not simply capitalised. Intl gives the spelling of every other name. */
const ODD_WORDS =
  "US GB NZ CHAT PRC ROC ROK SU UTC UCT GMT ACT LHI NSW IN EST EDT CST CDT MST MDT PST PDT " +
  "BajaNorte BajaSur ComodRivadavia DeNoronha EasterIsland McMurdo";

const names = new BoundedCache<string, string>(1000);
const intlNames = new BoundedCache<string, string>(1000);

/** The IANA name in its proper case. An alias stays the alias that was given. */
export function resolveZone(text: string, field: string): string {
  const refuse = (reason: string): never => {
    throw new TicklessError("invalid_timezone", `${quote(text)} ${reason}`, field);
  };
  const trimmed = text.trim();
  if (trimmed.length > MAX_LENGTH) refuse(`is not a time zone. ${REMEDY}`);
  const name = trimmed
    .toUpperCase()
    .replace(/\s*([/+-])\s*/g, "$1")
    .replace(/\s+/g, "_");
  if (name === "UTC") return name;

  return names.get(name, () => {
    const offset = /^(?!GMT[+-]0$)(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?$/.exec(name);
    if (offset) refuse(`is an offset, which does not follow clock changes. ${REMEDY}${fixedZoneHint(offset)}`);
    const place = PLACES.find(([pattern]) => pattern.test(name))?.[1];
    if (place) refuse(`is an abbreviation, not a time zone. Use an IANA name, such as ${place}.`);
    const known = (NOT_A_ZONE.test(name) ? undefined : intlName(name)) ?? refuse(`is not a time zone. ${REMEDY}`);
    return known.toUpperCase() === name ? known : spellAlias(name);
  });
}

/** The runtime's own name for a zone, which its aliases share. Undefined if it is no zone. */
export function intlName(name: string): string | undefined {
  try {
    return intlNames.get(name, () => new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone);
  } catch {
    return undefined;
  }
}

function spellAlias(name: string): string {
  const odd = ODD_WORDS.split(" ");
  return name.replace(
    /[A-Z]+/g,
    (word) => odd.find((spelling) => spelling.toUpperCase() === word) ?? word.charAt(0) + word.slice(1).toLowerCase(),
  );
}

function fixedZoneHint([, sign, hourText, minutes = "00"]: RegExpExecArray): string {
  const hours = Number(hourText);
  if (minutes !== "00" || hours === 0 || hours > (sign === "+" ? 14 : 12)) return "";
  return ` For this offset all year, use Etc/GMT${sign === "+" ? "-" : "+"}${hours} (IANA reverses the sign).`;
}

/** Such as "Pacific Standard Time". Only zone-windows.ts has the table of these, which a wake must not load. */
export function looksLikeWindowsZone(text: string): boolean {
  return /\s(time(\s+\(\w+\)|\s+zone\s+\d+)?)\s*$/i.test(text.slice(0, MAX_LENGTH));
}

export function requireZone(zone: string | null | undefined, neededBy: string): string {
  if (zone) return zone;
  throw new TicklessError("invalid_timezone", `is required with ${neededBy}. ${REMEDY}`, "timezone");
}
