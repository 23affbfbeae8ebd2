import { bareLoop } from "../job.js";
import type { StartPeer } from "./protocol.js";

export const start: StartPeer = async (_servers, send) => async (jobs) => void bareLoop(jobs, send);
