import { GRACE_DAYS } from '../config/index.js';
import { daysLate } from '../domain/index.js';
import { reminderMail } from '../infra/index.js';
import type { Context } from './context.js';

export async function sendReminders(ctx: Context): Promise<number> {
  let sent = 0;
  for (const invoice of await ctx.invoices.unpaid()) {
    if (daysLate(invoice.dueAt, ctx.clock.now()) <= GRACE_DAYS) continue;
    const customer = await ctx.customers.find(invoice.customerId);
    if (!customer) continue;

    const mail = reminderMail(customer, invoice);
    await ctx.mailer.send(customer.email, mail.subject, mail.body);
    sent += 1;
  }
  return sent;
}
