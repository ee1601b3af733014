import { isBusiness, type Customer } from './customer.js';

const HOME_COUNTRY = 'NL';
const RATES: Record<string, number> = { NL: 0.21, DE: 0.19, FR: 0.2, IE: 0.23 };

export function vatRate(customer: Customer): number {
  if (isBusiness(customer) && customer.country !== HOME_COUNTRY) return 0;
  return RATES[customer.country] ?? 0;
}
