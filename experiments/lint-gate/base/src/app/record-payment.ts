import { pay } from '../domain/index.js';
import type { Context } from './context.js';
import { NotFound } from './errors.js';
import { toView, type InvoiceView } from './views.js';

export async function recordPayment(ctx: Context, number: string, cents: number): Promise<InvoiceView> {
  const invoice = await ctx.invoices.find(number);
  if (!invoice) throw new NotFound('invoice', number);

  const paid = pay(invoice, cents);
  await ctx.invoices.save(paid);
  ctx.log.info('payment recorded', { number, cents });
  return toView(paid);
}
