// Each job is done twice: with the route's own tool alone (`plain`), and by the server (`whole`).
// `check` compares the outcome with the app's data.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import * as data from './shop-data.js';

const readValue = ({ structuredContent }) => structuredContent.result;
const hash = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** What a job gives when the server will not send its result. */
export const TOO_LARGE = Symbol('too large');

export async function totalByPages(agent, year) {
  const invoices = [];
  for (let page = 1; page <= data.INVOICES_BY_YEAR[year] / data.PAGE_SIZE; page++) {
    const result = await agent.call('list_invoices', { year, page, limit: data.PAGE_SIZE });
    invoices.push(...readValue(result).items);
  }
  return data.totalByCustomer(invoices);
}

export async function totalByScript(agent, year) {
  const script = `const rows = await all('list_invoices', { year: ${year} });
const groups = Object.entries(Object.groupBy(rows, (row) => row.customer));
return Object.fromEntries(groups.map(([name, own]) => [name, sum(own.map((row) => row.total))]));`;
  return readValue(await agent.call('run_script', { script }));
}

const totals = {
  plain: (agent) => totalByPages(agent, 2025),
  async whole(agent) {
    // The agent first reads one row, to learn the keys.
    const oneRow = { name: 'list_invoices', arguments: { year: 2025, limit: 1 } };
    const [row] = readValue(await agent.call('call_read_tool', oneRow)).items;
    assert.ok('customer' in row && 'total' in row);
    return totalByScript(agent, 2025);
  },
  check: (_agent, found) => assert.deepEqual(found, data.totalByCustomer(data.listInvoices(2025))),
};

const LEAVERS = Array.from({ length: 50 }, (_, at) => 4 * at + 1);

const changes = {
  async plain(agent) {
    for (const id of LEAVERS) await agent.call('update_user', { id, active: false });
  },
  whole: (agent) =>
    agent.call('call_write_tool', {
      name: 'update_user',
      arguments: { active: false },
      each: LEAVERS.map((id) => ({ id })),
    }),
  async check(agent) {
    const users = data.listUsers().map((one) => ({ ...one, active: !LEAVERS.includes(one.id) }));
    assert.deepEqual(await (await agent.fetch('/users')).json(), users);
  },
};

const edit = {
  async plain(agent) {
    const { content } = readValue(await agent.call('get_page', { id: 1 }));
    await agent.call('update_page', { id: 1, content: content.replace('Tuesday', 'Friday') });
  },
  whole: (agent) =>
    agent.call('call_write_tool', {
      name: 'update_page',
      arguments: { id: 1 },
      edit: {
        argument: 'content',
        from: { name: 'get_page', arguments: { id: 1 }, at: 'content' },
        replace: [{ old: 'on Tuesday', new: 'on Friday' }],
      },
    }),
  async check(agent) {
    const { content } = await (await agent.fetch('/pages/1')).json();
    assert.notEqual(content, data.RUNBOOK);
    assert.equal(content, data.RUNBOOK.replace('Tuesday', 'Friday'));
  },
};

const createExportJob = (name, createFile) => ({
  async plain(agent) {
    const { content, isError } = await agent.tryCall(name);
    if (isError) {
      assert.match(content[0].text, /result_too_large/);
      return TOO_LARGE;
    }
    const { text, blob } = content[0].resource ?? content[0];
    return blob ? Buffer.from(blob, 'base64') : Buffer.from(text);
  },
  async whole(agent) {
    const { content } = await agent.call('call_read_tool', { name });
    const { uri } = content.find(({ type }) => type === 'resource_link');
    return Buffer.from(await (await agent.fetch(uri)).arrayBuffer());
  },
  check: (_agent, bytes) => assert.equal(hash(bytes), hash(createFile())),
});

export const JOBS = {
  totals,
  changes,
  edit,
  csv: createExportJob('export_csv', data.createCsv),
  archive: createExportJob('export_archive', data.createArchive),
};
