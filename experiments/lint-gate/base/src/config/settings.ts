export type LogLevel = 'debug' | 'info' | 'error';

export interface Settings {
  port: number;
  databaseUrl: string;
  logLevel: LogLevel;
  smtpHost: string;
  smtpFrom: string;
  invoicePrefix: string;
}

export function loadSettings(): Settings {
  return {
    port: Number(process.env.PORT ?? 8080),
    databaseUrl: process.env.DATABASE_URL ?? 'postgres://localhost/invoicing',
    logLevel: (process.env.LOG_LEVEL ?? 'info') as LogLevel,
    smtpHost: process.env.SMTP_HOST ?? 'localhost',
    smtpFrom: process.env.SMTP_FROM ?? 'billing@example.com',
    invoicePrefix: process.env.INVOICE_PREFIX ?? 'INV',
  };
}
