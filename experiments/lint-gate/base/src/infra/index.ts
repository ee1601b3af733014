export { PgCustomerRepository } from './db/customer-repository.js';
export { PgInvoiceRepository } from './db/invoice-repository.js';
export { createPool } from './db/pool.js';
export { SmtpMailer } from './mail/smtp-mailer.js';
export { reminderMail, type Mail } from './mail/templates.js';
export { systemClock } from './system/clock.js';
export { createLogger, type Logger } from './system/logger.js';
