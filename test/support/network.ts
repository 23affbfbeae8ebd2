export { type Call, unreachable } from "../../src/testing/network.js";
