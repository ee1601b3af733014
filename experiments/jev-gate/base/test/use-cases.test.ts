import assert from 'node:assert/strict';
import { test } from 'node:test';
import { issueInvoice, sendReminders } from '../src/app/index.js';
import { customer, fakeContext, invoice } from './fakes.js';

test('an invoice is due in thirty days', async () => {
  const view = await issueInvoice(fakeContext(), { customerId: customer.id, lines: [...invoice.lines] });
  assert.equal(view.dueOn, '2026-03-31');
});

test('a late customer is reminded', async () => {
  assert.equal(await sendReminders(fakeContext([invoice])), 1);
});
