import { execFileSync } from "node:child_process";

export default function setup() {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts", "--quick"], { stdio: "inherit" });
}
