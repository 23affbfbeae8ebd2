// What a step of CI or of the release check is, and which steps a run takes.

/** A shell command. `$SCRATCH` is a folder that is deleted after the run. */
type Command =
  /** Counts as one check. */
  | { check: string }
  /** Ends in Vitest's arguments, and counts each of its tests. */
  | { tests: string };

export type PlannedStep = Command & {
  name: string;
  /** "build" is the step of that name, which writes dist/. "servers" are a real PostgreSQL and a real Redis. */
  needs?: ("build" | "servers")[];
};

/** A stage's steps run two at a time, so the longest should come first. */
export type Stage = PlannedStep[];

/** Keeps the named steps, and the build if one of them needs it. With no names, it keeps all. */
export function selectSteps(stages: Stage[], names: string[]): Stage[] {
  if (names.length === 0) return stages;
  const known = stages.flat().map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no step "${unknown}". The steps are: ${known.join(", ")}.`);
  const needsBuild = stages.flat().some(({ name, needs }) => names.includes(name) && needs?.includes("build"));
  const wanted = needsBuild ? [...names, "build"] : names;
  return stages.map((stage) => stage.filter(({ name }) => wanted.includes(name)));
}
