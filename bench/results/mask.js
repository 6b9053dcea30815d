// Times the search for secrets and hidden keys in a large result.
import assert from 'node:assert/strict';
import { Logger } from '@nestjs/common';
import { issues } from './records.js';
import { timeAgainstParsing } from './timing.js';

// The package does not export these, so they are the modules as the last build compiled them.
const { maskPayload } = await import('../../.cache/modules/results/mask-result.js');
const { jsonPayloadOfBytes } = await import('../../.cache/modules/results/payload.js');
const { createMasking } = await import('../../.cache/modules/secrets/masking.js');

// The first secret of each tool is logged.
Logger.overrideLogger(false);

const SECRET = 'sk-4f9a1c7e81d2';
const withKey = (apiKey) => (row) => ({ ...row, reporter: { ...row.reporter, apiKey } });
const inOneRow = (change) => (row) => (row.id === 3900 ? change(row) : row);
const withoutEmail = (row) => ({ ...row, reporter: { ...row.reporter, email: undefined } });
const unchanged = (row) => row;

/** `sent` makes a row as the route sends it, and `shown` as the agent must get it. */
const RESULTS = {
  'No secret': {},
  'The word "password" in one title': {
    sent: inOneRow((row) => ({ ...row, title: 'The password form is slow' })),
  },
  'A secret in one row': {
    sent: inOneRow(withKey(SECRET)),
    shown: inOneRow(withKey('[REDACTED]')),
  },
  'A secret in every row': { sent: withKey(SECRET), shown: withKey('[REDACTED]') },
  '`hide` of a key in every row': { hide: ['reporter.email'], shown: withoutEmail },
};

const cases = Object.entries(RESULTS).map(([shape, { sent = unchanged, shown = sent, hide }]) => {
  const entry = { kind: 'tool', info: { name: shape }, masking: createMasking({}, { hide }, true) };
  const toJson = (change, mb) => JSON.stringify({ items: issues(4000 * mb).map(change), total: 1 });
  function prepare(text) {
    const bytes = Buffer.from(text);
    return () => maskPayload(jsonPayloadOfBytes(bytes), entry).payload;
  }
  assert.ok(prepare(toJson(sent, 1))().text === toJson(shown, 1), `${shape}: wrongly masked`);
  const rounds = Number(process.argv[3]);
  return { shape, ...timeAgainstParsing((mb) => toJson(sent, mb), prepare, rounds) };
});
console.log(JSON.stringify(cases));
