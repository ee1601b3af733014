import type { Clock, CustomerRepository, InvoiceRepository, Mailer } from '../domain/index.js';
import type { Logger } from '../infra/index.js';

export interface Context {
  readonly invoices: InvoiceRepository;
  readonly customers: CustomerRepository;
  readonly mailer: Mailer;
  readonly clock: Clock;
  readonly log: Logger;
  readonly invoicePrefix: string;
}
