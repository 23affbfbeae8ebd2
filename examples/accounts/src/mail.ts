/** Stands in for a mail service. Tests replace `send`. */
export const mailer = {
  /** `id` is the same for each attempt at one mail, so that the service can drop a repeat. */
  async send(id: string, to: string, subject: string): Promise<void> {
    console.log(`Mail ${id} to ${to}: ${subject}`);
  },
};
