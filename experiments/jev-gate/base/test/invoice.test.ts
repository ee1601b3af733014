import assert from 'node:assert/strict';
import { test } from 'node:test';
import { balance, pay, total } from '../src/domain/index.js';
import { invoice } from './fakes.js';

test('the total includes VAT', () => {
  assert.equal(total(invoice).cents, 12100);
});

test('a payment lowers the balance', () => {
  assert.equal(balance(pay(invoice, 2100)).cents, 10000);
});
