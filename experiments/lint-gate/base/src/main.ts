import { createServer } from 'node:http';
import { NotFound, type Context } from './app/index.js';
import { loadSettings } from './config/index.js';
import { DomainError } from './domain/index.js';
import * as infra from './infra/index.js';
import { route } from './routes.js';

const settings = loadSettings();
const pool = infra.createPool(settings.databaseUrl);
const ctx: Context = {
  invoices: new infra.PgInvoiceRepository(pool),
  customers: new infra.PgCustomerRepository(pool),
  mailer: new infra.SmtpMailer(settings.smtpHost, settings.smtpFrom),
  clock: infra.systemClock,
  log: infra.createLogger(settings.logLevel),
  invoicePrefix: settings.invoicePrefix,
};

createServer(async (request, response) => {
  try {
    response.end(JSON.stringify(await route(ctx, request)));
  } catch (error) {
    response.statusCode = error instanceof NotFound ? 404 : error instanceof DomainError ? 422 : 500;
    ctx.log.error('request failed', { error: String(error) });
    response.end();
  }
}).listen(settings.port);
