import type { Customer } from './customer.js';
import type { Invoice } from './invoice.js';

export interface InvoiceRepository {
  nextSequence(): Promise<number>;
  find(number: string): Promise<Invoice | undefined>;
  unpaid(): Promise<Invoice[]>;
  save(invoice: Invoice): Promise<void>;
}

export interface CustomerRepository {
  find(id: string): Promise<Customer | undefined>;
}

export interface Mailer {
  send(to: string, subject: string, body: string): Promise<void>;
}

export interface Clock {
  now(): Date;
}
