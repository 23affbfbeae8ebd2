export { buildRelease1 as default } from "../../scripts/upgrade/release-1.js";
