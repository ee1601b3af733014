import type { Currency, Invoice, Line } from '../../domain/index.js';

export interface InvoiceRow {
  number: string;
  customer_id: string;
  currency: Currency;
  lines: Line[];
  vat_rate: string;
  due_at: Date;
  paid_cents: number;
}

export function fromRow(row: InvoiceRow): Invoice {
  return {
    number: row.number,
    customerId: row.customer_id,
    currency: row.currency,
    lines: row.lines,
    vatRate: Number(row.vat_rate),
    dueAt: row.due_at,
    paidCents: row.paid_cents,
  };
}
