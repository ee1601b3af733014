export * from './customer.js';
export * from './errors.js';
export * from './invoice.js';
export * from './money.js';
export * from './numbering.js';
export type * from './ports.js';
export * from './tax.js';
export * from './terms.js';
