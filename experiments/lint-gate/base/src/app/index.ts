export type { Context } from './context.js';
export { NotFound } from './errors.js';
export { issueInvoice, type IssueInvoice } from './issue-invoice.js';
export { recordPayment } from './record-payment.js';
export { sendReminders } from './send-reminders.js';
export type { InvoiceView } from './views.js';
