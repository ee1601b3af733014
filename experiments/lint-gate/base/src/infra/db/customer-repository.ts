import type { Pool } from 'pg';
import type { Customer, CustomerRepository } from '../../domain/index.js';

export class PgCustomerRepository implements CustomerRepository {
  constructor(private readonly pool: Pool) {}

  async find(id: string): Promise<Customer | undefined> {
    const { rows } = await this.pool.query('SELECT * FROM customers WHERE id = $1', [id]);
    const row = rows[0];
    if (!row) return undefined;
    const { name, email, country, currency } = row;
    return { id, name, email, country, currency, vatId: row.vat_id ?? undefined };
  }
}
