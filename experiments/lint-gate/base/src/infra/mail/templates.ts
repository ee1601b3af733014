import { balance, formatMoney, type Customer, type Invoice } from '../../domain/index.js';

export interface Mail {
  subject: string;
  body: string;
}

export function reminderMail(customer: Customer, invoice: Invoice): Mail {
  return {
    subject: `Invoice ${invoice.number} is overdue`,
    body: `Dear ${customer.name},\n\n${formatMoney(balance(invoice))} is still open.`,
  };
}

export function receiptMail(customer: Customer, invoice: Invoice): Mail {
  return {
    subject: `Payment received for ${invoice.number}`,
    body: `Dear ${customer.name},\n\nThank you for your payment.`,
  };
}
