import { InvalidInvoice } from './errors.js';
import { add, money, times, type Currency, type Money } from './money.js';

export interface Line {
  readonly description: string;
  readonly quantity: number;
  readonly unitPrice: Money;
}

export interface Invoice {
  readonly number: string;
  readonly customerId: string;
  readonly currency: Currency;
  readonly lines: readonly Line[];
  readonly vatRate: number;
  readonly dueAt: Date;
  readonly paidCents: number;
}

export function total(invoice: Invoice): Money {
  const net = invoice.lines
    .map((line) => times(line.unitPrice, line.quantity))
    .reduce(add, money(0, invoice.currency));
  return times(net, 1 + invoice.vatRate);
}

export function balance(invoice: Invoice): Money {
  return money(total(invoice).cents - invoice.paidCents, invoice.currency);
}

export function pay(invoice: Invoice, cents: number): Invoice {
  if (cents <= 0) throw new InvalidInvoice('A payment must be positive');
  if (cents > balance(invoice).cents) throw new InvalidInvoice('The payment exceeds the balance');
  return { ...invoice, paidCents: invoice.paidCents + cents };
}
