import type { Context } from '../src/app/index.js';
import { money, type Customer, type Invoice } from '../src/domain/index.js';

export const customer: Customer = {
  id: 'cus_1',
  name: 'Harbour Books',
  email: 'accounts@example.com',
  country: 'NL',
  currency: 'EUR',
};

export const invoice: Invoice = {
  number: 'INV-2026-00001',
  customerId: customer.id,
  currency: 'EUR',
  lines: [{ description: 'Hosting', quantity: 2, unitPrice: money(5000, 'EUR') }],
  vatRate: 0.21,
  dueAt: new Date('2026-02-01'),
  paidCents: 0,
};

export function fakeContext(stored: Invoice[] = []): Context {
  return {
    invoices: {
      nextSequence: async () => stored.length + 1,
      find: async (number) => stored.findLast((each) => each.number === number),
      unpaid: async () => stored,
      save: async (each) => void stored.push(each),
    },
    customers: { find: async (id) => (id === customer.id ? customer : undefined) },
    mailer: { send: async () => {} },
    clock: { now: () => new Date('2026-03-01') },
    log: { info: () => {}, error: () => {} },
    invoicePrefix: 'INV',
  };
}
