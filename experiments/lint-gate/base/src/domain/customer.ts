import type { Currency } from './money.js';

export interface Customer {
  readonly id: string;
  readonly name: string;
  readonly email: string;
  readonly country: string;
  readonly currency: Currency;
  readonly vatId?: string;
}

export function isBusiness(customer: Customer): boolean {
  return customer.vatId !== undefined;
}
