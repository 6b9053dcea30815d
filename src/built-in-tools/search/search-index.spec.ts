import fc from 'fast-check';
import { SearchIndex } from './search-index.js';
import type { Searchable } from './searchable.js';

function tool(name: string, route: string, description = '', required: string[] = []): Searchable {
  const [method, path] = route.split(' ');
  const properties = Object.fromEntries(required.map((one) => [one, {}]));
  const inputSchema = { properties, required };
  return { name, description, method, path, tags: [], readOnlyHint: method === 'GET', inputSchema };
}

const TOOLS = [
  tool('addLine', 'POST /invoices/:id/lines', '', ['productId']),
  tool('create_invoice', 'POST /invoices'),
  tool('exportPDFReport', 'GET /exports/monthly'),
  tool('find_categories', 'GET /categories'),
  tool('find_people', 'GET /directory'),
  tool('get_invoice', 'GET /invoices/:id'),
  tool('get_issue', 'GET /projects/:projectId/issues/:number'),
  tool('get_profile', 'GET /auth/me'),
  tool('list_invoices', 'GET /invoices'),
  tool('list_issues', 'GET /projects/:projectId/issues'),
  tool('list_products', 'GET /products'),
  tool('list_projects', 'GET /projects'),
  tool('patch_invoice', 'PATCH /invoices/:id'),
  tool('search_products', 'GET /search/products'),
  tool('send_badge', 'POST /users/:id/badges'),
  tool('signin', 'POST /sessions'),
  tool('sync', 'POST /sync', 'Pulls commits from GitHub.'),
  tool('void_invoice', 'DELETE /invoices/:id'),
  ...Object.entries({
    fr: 'Crée une dépense pour la société.',
    de: 'Listet alle Rechnungen der Straße.',
    ru: 'Возвращает список заказов клиента.',
    el: 'Λίστα με τους χρήστες.',
    ar: 'يعرض الفواتير المستحقة',
    hi: 'ग्राहकों की सूची',
    zh: '查询用户的订单列表',
    ja: '在庫データを更新します',
    ko: '배송을 취소합니다',
    th: 'แสดงรายการสินค้าทั้งหมด',
  }).map(([language, description], at) => tool(language, `POST /x${at}`, description)),
];

const index = new SearchIndex(TOOLS);
const search = (query: string, limit = 5) =>
  index.search(query, limit, () => true).map(({ name }) => name);

it.each([
  ['category', 'find_categories'],
  ['a person', 'find_people'],
  ['exporting the pdf', 'exportPDFReport'],
  ['ADD LINES', 'addLine'],
  ['github', 'sync'],
  ['sign in', 'signin'],
  ['me', 'get_profile'],
  ['remove an invoice', 'void_invoice'],
  ['edit the invoice', 'patch_invoice'],
  ['new invoice', 'create_invoice'],
  ['erase', 'void_invoice'],
  [' get_invoice ', 'get_invoice'],
  ['depenses', 'fr'],
  ['DÉPENSE'.normalize('NFD'), 'fr'],
  ['Rechnung', 'de'],
  ['strasse', 'de'],
  ['заказы', 'ru'],
  ['ΧΡΗΣΤΕΣ', 'el'],
  ['فواتير', 'ar'],
  ['ग्राहक', 'hi'],
  ['我的订单在哪里', 'zh'],
  ['ﾃﾞｰﾀ', 'ja'],
  ['在庫を確認', 'ja'],
  ['배송 취소', 'ko'],
  ['ค้นหาสินค้า', 'th'],
])('ranks for "%s" first %s', (query, name) => {
  expect(search(query)[0]).toBe(name);
});

it.each(['weather forecast', 'get the weather', 'remove weather', '', '?!', '__proto__'])(
  'has no match for "%s"',
  (query) => expect(search(query)).toEqual([]),
);

it.each([
  ['void', ['void_invoice', 'list_invoices']],
  ['line', ['addLine', 'list_invoices', 'search_products']],
  ['get_issue', ['get_issue', 'list_projects', 'list_issues']],
  ['badge', ['send_badge', 'get_profile']],
])('follows the hit for "%s" with the tools that look up its ids', (query, names) => {
  expect(search(query, 3)).toEqual(names);
  expect(search(query, 1)).toEqual(names.slice(0, 1));
});

it('favours a search of the data for a query that names a record', () => {
  expect(search('products', 1)).toEqual(['list_products']);
  expect(search('Acme products', 1)).toEqual(['search_products']);
});

it('looks up the `ids` of a write with the search of everything', () => {
  const tools = [tool('follow', 'PUT /following', '', ['ids']), tool('omnibox', 'GET /v1/search')];
  expect(new SearchIndex(tools).search('follow', 5, () => true)).toEqual(tools);
});

it('knows an id by its path where its name says something else', () => {
  const tools = [
    tool('suspend', 'POST /customers/:accountId/suspend'),
    tool('who', 'GET /search/customers'),
  ];
  expect(new SearchIndex(tools).search('suspend', 5, () => true)).toEqual(tools);
});

it('answers as if the tools that are hidden did not exist', () => {
  const words = [
    'invoice',
    'list',
    'remove',
    'products',
    'issue',
    'line',
    'project',
    'get_invoice',
  ];
  fc.assert(
    fc.property(fc.subarray(TOOLS), fc.subarray(words, { maxLength: 4 }), (visible, chosen) => {
      const query = chosen.join(' ');
      expect(index.search(query, 10, (one) => visible.includes(one))).toEqual(
        new SearchIndex(visible).search(query, 10, () => true),
      );
    }),
    { seed: 15, numRuns: 300 },
  );
});
