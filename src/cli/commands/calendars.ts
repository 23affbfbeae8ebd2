import type { WorkingDayCalendar } from "../../contract/calendars.js";
import { unfold } from "../../core/unfold.js";
import { connect } from "../connection.js";
import type { Action } from "../context.js";
import { fieldsOf } from "../fields.js";
import { counted, table } from "../output.js";
import { readText } from "../read-file.js";
import { fieldLines, showList } from "../show.js";

export const list: Action = async (context, options) => {
  const client = await connect(context);
  await showList(context, options, {
    name: "calendars",
    read: client.listCalendars,
    columns: {
      ID: ({ id }: WorkingDayCalendar) => id,
      "WORKING DAYS": ({ working_days }) => working_days.join(","),
      HOLIDAYS: ({ holidays }) => holidays.length,
      "LAST HOLIDAY": ({ holidays }) => holidays.at(-1),
    },
  });
};

export const get: Action = async (context, _options, [id = ""]) => {
  const calendar = await (await connect(context)).getCalendar(id);
  const { holidays, holiday_names, ...rest } = calendar;
  const lines = table(holidays.map((date) => [`  ${date}`, holiday_names[date] ?? ""]));
  context.output.result(calendar, [...fieldLines(rest), counted(holidays.length, "holiday"), ...lines]);
};

export const put: Action = async (context, { ics: file, dryRun, ...options }, [id = ""]) => {
  const ics = file === undefined ? undefined : await readText(context.cwd, file, unfold);
  const calendar = await (await connect(context)).putCalendar(id, { ...fieldsOf(options), ics }, { dry_run: dryRun });
  const days = `${calendar.working_days.join(",")}, with ${counted(calendar.holidays.length, "holiday")}`;
  context.output.result(calendar, [`Calendar ${calendar.id} ${dryRun ? "would be" : "is"} saved: ${days}.`]);
};

export const remove: Action = async (context, _options, [id = ""]) => {
  await (await connect(context)).deleteCalendar(id);
  context.output.result({ id, deleted: true }, [`Calendar ${id} is deleted.`]);
};
