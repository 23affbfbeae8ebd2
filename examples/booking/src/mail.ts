export interface Mail {
  to: string;
  text: string;
}

/** Stands in for a mail service. Tests replace `send`. */
export const mailer = {
  /** `id` is the same for each attempt at one mail, so that the service can drop a repeat. */
  async send(id: string, { to, text }: Mail): Promise<"sent" | "over_quota"> {
    console.log(`Mail ${id} to ${to}: ${text}`);
    return "sent";
  },
};
