import { trialEnding } from "@/lib/workflows";

export async function POST(request: Request): Promise<Response> {
  const { email } = await request.json();
  const timer = await trialEnding.schedule({ email }, { run_at: "13d", key: `trial:${email}`, if_exists: "keep" });
  return Response.json({ reminder_at: timer.next_run_at });
}
