import { CurrencyMismatch } from './errors.js';

export type Currency = 'EUR' | 'GBP' | 'USD';

export interface Money {
  readonly cents: number;
  readonly currency: Currency;
}

export function money(cents: number, currency: Currency): Money {
  return { cents: Math.round(cents), currency };
}

export function add(a: Money, b: Money): Money {
  if (a.currency !== b.currency) throw new CurrencyMismatch(a.currency, b.currency);
  return money(a.cents + b.cents, a.currency);
}

export function times(amount: Money, factor: number): Money {
  return money(amount.cents * factor, amount.currency);
}

export function formatMoney(amount: Money): string {
  return `${(amount.cents / 100).toFixed(2)} ${amount.currency}`;
}
