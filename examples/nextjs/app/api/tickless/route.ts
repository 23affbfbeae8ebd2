import { tickless } from "@/lib/workflows";

export const maxDuration = 300;
export const { GET, POST } = tickless;
