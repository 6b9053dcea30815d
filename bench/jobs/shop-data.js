// The shop's records, the same on every run. The app serves them, and answers are checked on them.
import { createHash } from 'node:crypto';

export const PAGE_SIZE = 100;
export const CUSTOMERS = 20;
export const USERS = 200;

/** Each year has ten times the invoices of the one before. */
export const INVOICES_BY_YEAR = { 2023: 100, 2024: 1000, 2025: 10_000 };

const centsOf = (id) => 1000 + ((id * 7919) % 499_979);
const customerOf = (id) => `Customer ${1 + ((id * 7) % CUSTOMERS)}`;

export const listInvoices = (year) =>
  Array.from({ length: INVOICES_BY_YEAR[year] }, (_, at) => ({
    id: at + 1,
    number: `INV-${year}-${String(at + 1).padStart(5, '0')}`,
    customer: customerOf(at + 1),
    status: at % 4 === 0 ? 'open' : 'paid',
    total: centsOf(at + 1) / 100,
    issuedAt: new Date(Date.UTC(year, 0, 1 + (at % 365))).toISOString(),
  }));

/** Adds whole cents, so each total is the number nearest to the exact one. */
export function totalByCustomer(invoices) {
  const cents = {};
  for (const { customer, total } of invoices)
    cents[customer] = (cents[customer] ?? 0) + Math.round(total * 100);
  return Object.fromEntries(Object.entries(cents).map(([name, sum]) => [name, sum / 100]));
}

export const listUsers = () =>
  Array.from({ length: USERS }, (_, at) => ({
    id: at + 1,
    name: `User ${at + 1}`,
    email: `user${at + 1}@example.com`,
    active: true,
  }));

function repeatUpTo(length, makePart) {
  let text = '';
  for (let at = 1; text.length < length; at++) text += makePart(at);
  return text;
}

const steps = (length) =>
  repeatUpTo(length, (at) => `Step ${at}: check the queue, and note its depth in the log.\n`);

export const RUNBOOK = `${steps(12_000)}Backups run on Tuesday.\n${steps(8000)}`.slice(0, 20_000);

const EXPORT_BYTES = 5_000_000;

export const createCsv = () =>
  Buffer.from(
    'id,customer,total\n' +
      repeatUpTo(EXPORT_BYTES, (id) => `${id},${customerOf(id)},${centsOf(id) / 100}\n`),
  );

/** Bytes with no pattern, like those of a compressed file. */
export const createArchive = () =>
  createHash('shake256', { outputLength: EXPORT_BYTES }).update('archive').digest();
