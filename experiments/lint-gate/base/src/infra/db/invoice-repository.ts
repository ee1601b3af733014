import type { Pool } from 'pg';
import { total, type Invoice, type InvoiceRepository } from '../../domain/index.js';
import { fromRow, type InvoiceRow } from './rows.js';

export class PgInvoiceRepository implements InvoiceRepository {
  constructor(private readonly pool: Pool) {}

  async nextSequence(): Promise<number> {
    const { rows } = await this.pool.query("SELECT nextval('invoice_numbers') AS n");
    return Number(rows[0].n);
  }

  async find(number: string): Promise<Invoice | undefined> {
    const { rows } = await this.pool.query<InvoiceRow>('SELECT * FROM invoices WHERE number = $1', [number]);
    return rows.map(fromRow)[0];
  }

  async unpaid(): Promise<Invoice[]> {
    const { rows } = await this.pool.query<InvoiceRow>('SELECT * FROM invoices WHERE paid_cents < total_cents');
    return rows.map(fromRow);
  }

  async save(invoice: Invoice): Promise<void> {
    const { number, customerId, currency, lines, vatRate, dueAt, paidCents } = invoice;
    await this.pool.query(
      `INSERT INTO invoices VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
       ON CONFLICT (number) DO UPDATE SET paid_cents = excluded.paid_cents`,
      [number, customerId, currency, JSON.stringify(lines), vatRate, dueAt, paidCents, total(invoice).cents],
    );
  }
}
