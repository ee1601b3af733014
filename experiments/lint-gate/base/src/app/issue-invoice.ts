import { PAYMENT_TERM_DAYS } from '../config/index.js';
import { dueDate, invoiceNumber, vatRate, type Invoice, type Line } from '../domain/index.js';
import type { Context } from './context.js';
import { NotFound } from './errors.js';
import { toView, type InvoiceView } from './views.js';

export interface IssueInvoice {
  customerId: string;
  lines: Line[];
}

export async function issueInvoice(ctx: Context, command: IssueInvoice): Promise<InvoiceView> {
  const customer = await ctx.customers.find(command.customerId);
  if (!customer) throw new NotFound('customer', command.customerId);

  const now = ctx.clock.now();
  const sequence = await ctx.invoices.nextSequence();
  const invoice: Invoice = {
    number: invoiceNumber(ctx.invoicePrefix, now.getUTCFullYear(), sequence),
    customerId: customer.id,
    currency: customer.currency,
    lines: command.lines,
    vatRate: vatRate(customer),
    dueAt: dueDate(now, PAYMENT_TERM_DAYS),
    paidCents: 0,
  };
  await ctx.invoices.save(invoice);
  ctx.log.info('invoice issued', { number: invoice.number });
  return toView(invoice);
}
