import { createTransport, type Transporter } from 'nodemailer';
import type { Mailer } from '../../domain/index.js';

export class SmtpMailer implements Mailer {
  private readonly transport: Transporter;

  constructor(host: string, private readonly from: string) {
    this.transport = createTransport({ host, port: 587 });
  }

  async send(to: string, subject: string, body: string): Promise<void> {
    await this.transport.sendMail({ from: this.from, to, subject, text: body });
  }
}
