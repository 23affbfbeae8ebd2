// What each generated block of the manual holds, by the name in its marker.
import { Command } from "commander";
import { defineCommands } from "../../src/cli/commands/index.js";
import { devCommand } from "../../src/cli/dev/index.js";
import { initCommand } from "../../src/cli/init/index.js";
import { VARIABLE_GROUPS, type Variable } from "../../src/variables.js";
import { errorTable, fieldTables, type Report, routeTables } from "./api-tables.js";
import { capitalised, code, number, sentences, table } from "./markdown.js";

function variableTable(variables: Record<string, Variable>): string {
  const rows = Object.entries(variables).map(([name, { is, more, range, default: fallback }]) => [
    code(name),
    sentences(
      capitalised(is),
      more,
      range && `It takes ${range.map(number).join(" to ")}`,
      fallback !== undefined && `The default is ${fallback}`,
    ),
  ]);
  return table(["Variable", "Meaning"], rows);
}

function commandTable(): string {
  const program = new Command().addCommand(devCommand()).addCommand(initCommand());
  defineCommands(program, async () => undefined);
  const rowsOf = (command: Command, parent: string): string[][] => {
    const name = `${parent}${command.name()}`;
    if (command.commands.length > 0) return command.commands.flatMap((each) => rowsOf(each, `${name} `));
    const usage = `${name} ${command.usage().replace("[options]", "").trim()}`.trim();
    return [[code(usage), sentences(capitalised(command.description()))]];
  };
  return table(
    ["Command", "What it does"],
    program.commands.flatMap((command) => rowsOf(command, "")),
  );
}

export const TABLES: Record<string, (report: Report) => string> = {
  routes: routeTables,
  fields: fieldTables,
  errors: errorTable,
  commands: commandTable,
  ...Object.fromEntries(
    Object.entries(VARIABLE_GROUPS).map(([group, variables]) => [`variables-${group}`, () => variableTable(variables)]),
  ),
};
