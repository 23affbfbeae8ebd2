/** These stand in for a mail service and a payment provider. Tests replace them. */
export const services = {
  /** `idempotencyKey` is the same for each try of one mail, so that the service can drop a repeat. */
  async mail(user: string, template: string, idempotencyKey: string): Promise<void> {
    console.log(`Mail ${idempotencyKey} to ${user}: ${template}`);
  },
  /** A declined card is an answer. It throws only if the provider cannot be reached. */
  async charge(invoice: string, idempotencyKey: string): Promise<"paid" | "declined"> {
    console.log(`Charge ${idempotencyKey} for ${invoice}`);
    return "declined";
  },
  async suspend(user: string): Promise<void> {
    console.log(`Suspended ${user}`);
  },
};
