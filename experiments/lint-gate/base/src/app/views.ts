import { balance, formatMoney, total, type Invoice } from '../domain/index.js';

export interface InvoiceView {
  number: string;
  total: string;
  balance: string;
  dueOn: string;
}

export function isoDate(date: Date): string {
  return date.toISOString().slice(0, 10);
}

export function toView(invoice: Invoice): InvoiceView {
  return {
    number: invoice.number,
    total: formatMoney(total(invoice)),
    balance: formatMoney(balance(invoice)),
    dueOn: isoDate(invoice.dueAt),
  };
}
