import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { issueInvoice, NotFound, recordPayment, sendReminders } from './app/index.js';
import type { Context, IssueInvoice } from './app/index.js';

export async function route(ctx: Context, request: IncomingMessage): Promise<unknown> {
  const target = `${request.method} ${request.url}`;
  if (target === 'POST /invoices') return issueInvoice(ctx, (await json(request)) as IssueInvoice);
  if (target === 'POST /reminders') return { sent: await sendReminders(ctx) };
  if (target === 'POST /payments') {
    const { number, cents } = (await json(request)) as { number: string; cents: number };
    return recordPayment(ctx, number, cents);
  }
  throw new NotFound('route', target);
}
