const formatter = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat("en-US", { hourCycle: "h23", ...options });
const hourAndMinute = formatter({ hour: "2-digit", minute: "2-digit" });
const clock = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
const weekday = formatter({ weekday: "short" });
const day = formatter({ month: "short", day: "numeric" });

export const VIEWER_ZONE: string = clock.resolvedOptions().timeZone;

/** When the page was made, by the server's clock. */
export function madeAt(): number {
  return Date.parse(document.querySelector<HTMLTimeElement>(".freshness time")?.dateTime ?? "");
}

export function showLocalTimes(root: ParentNode): void {
  const thisYear = new Date(madeAt()).getFullYear();
  for (const element of root.querySelectorAll("time")) {
    const at = new Date(element.dateTime);
    const { format } = element.dataset;
    const parts = [
      format === "day" && weekday.format(at),
      format !== "clock" && day.format(at),
      format !== "clock" && at.getFullYear() !== thisYear && at.getFullYear(),
      clock.format(at),
    ];
    element.textContent = parts.filter(Boolean).join(", ");
    element.title = element.dateTime;
  }
  for (const element of root.querySelectorAll<SVGElement>("[data-hour]")) {
    element.textContent = hourAndMinute.format(new Date(element.dataset.hour ?? ""));
  }
  for (const element of root.querySelectorAll<HTMLElement>(".zone")) {
    element.hidden = -new Date(Number(element.dataset.at)).getTimezoneOffset() === Number(element.dataset.offset);
  }
  for (const element of root.querySelectorAll("[data-viewer-zone]")) element.textContent = VIEWER_ZONE;
}
