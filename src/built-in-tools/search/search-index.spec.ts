import fc from 'fast-check';
import { SearchIndex } from './search-index.js';
import type { Searchable } from './searchable.js';

function tool(name: string, route: string, description = '', required: string[] = []): Searchable {
  const [method, path] = route.split(' ');
  const properties = Object.fromEntries(required.map((one) => [one, {}]));
  const inputSchema = { properties, required };
  const [areas, readOnlyHint] = [[path.split('/')[1]], method === 'GET'];
  return { name, description, method, path, tags: [], areas, readOnlyHint, inputSchema };
}

const TOOLS = [
  tool('addLine', 'POST /invoices/:id/lines', '', ['productId']),
  tool('create_invoice', 'POST /invoices'),
  tool('exportPDFReport', 'GET /exports/monthly'),
  tool('find_categories', 'GET /categories'),
  tool('find_people', 'GET /directory'),
  tool('get_invoice', 'GET /invoices/:id'),
  tool('get_issue', 'GET /projects/:projectId/issues/:number', '', ['number']),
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
const search = (query: string, among = index) =>
  among.search(query, () => true).hits.map(({ name }) => name);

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
  ['who am I', 'get_profile'],
  ['list bills', 'list_invoices'],
  ['log in', 'signin'],
  ['how do I remove an invoice?', 'void_invoice'],
  ['get rid of an invoice', 'void_invoice'],
  ['cancel an invoice', 'void_invoice'],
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
  ['number', ['get_issue', 'list_projects', 'list_issues']],
  ['badge', ['send_badge', 'get_profile']],
])('follows the hit for "%s" with the tools that look up its ids', (query, names) => {
  expect(search(query)).toEqual(names);
});

it('favours a search of the data for a query that names a record', () => {
  expect(search('products')[0]).toBe('list_products');
  expect(search('Acme products')[0]).toBe('search_products');
});

describe('among tools with no descriptions', () => {
  const bare = new SearchIndex([
    tool('delete_space', 'POST /spaces/delete'),
    tool('expire_token', 'DELETE /tokens/:id'),
    tool('get_album', 'GET /albums/:id'),
    tool('get_albums', 'GET /albums', '', ['page', 'size', 'sort', 'owner', 'from', 'to']),
    tool('get_album_covers', 'GET /albums/:id/covers'),
    tool('get_refund', 'GET /refunds/:id'),
    tool('get_space_info', 'POST /spaces/info'),
    tool('get_workspace_spaces', 'POST /spaces'),
    tool('list_fonts', 'GET /fonts'),
    tool('make_refund', 'POST /refunds'),
    tool('remove_draft', 'DELETE /drafts/:id'),
    tool('x1', 'DELETE /a', '删除用户'),
    tool('x2', 'GET /b', '分页查询所有用户的列表'),
  ]);

  it.each([
    ['list albums', 'get_albums'],
    ['list spaces', 'get_workspace_spaces'],
    ['refund an order', 'make_refund'],
    ['delete a space', 'delete_space'],
    ['expire a token', 'expire_token'],
    ['删除用户', 'x1'],
    ['用户', 'x2'],
  ])('ranks for "%s" first %s', (query, name) => {
    expect(search(query, bare)[0]).toBe(name);
  });

  it.each(['space', 'deleted spaces', 'rename a space', 'show spaces to delete', 'open a space'])(
    'lets no delete lead for "%s"',
    (query) => expect(search(query, bare).indexOf('delete_space')).toBeGreaterThan(0),
  );

  it('only mentions a delete that is the one match of a harmless query', () => {
    const ranking = bare.search('show drafts', () => true);
    expect(ranking).toMatchObject({ hits: [], related: [{ name: 'remove_draft' }] });
  });
});

it('mentions the other tools of the same area', () => {
  const { related } = index.search('void', () => true);
  expect(related.map(({ name }) => name)).toEqual([
    'addLine',
    'create_invoice',
    'get_invoice',
    'patch_invoice',
  ]);
});

it.each([
  ['list initiatives', ['Initiative', 'project'], 'list_projects'],
  ['list stock keeping units', ['stock keeping unit', 'product'], 'list_products'],
  ['mer', ['MER', 'exports monthly'], 'exportPDFReport'],
  ['查看项目列', ['项目', 'project'], 'list_projects'],
])('finds "%s" with the synonyms %j', (query, group, name) => {
  expect(search(query)[0]).not.toBe(name);
  expect(search(query, new SearchIndex(TOOLS, [group]))[0]).toBe(name);
});

it('looks up the `ids` of a write with the search of everything', () => {
  const tools = [tool('follow', 'PUT /following', '', ['ids']), tool('omnibox', 'GET /v1/search')];
  expect(new SearchIndex(tools).search('follow', () => true).hits).toEqual(tools);
});

it('knows an id by its path where its name says something else', () => {
  const tools = [
    tool('suspend', 'POST /customers/:accountId/suspend'),
    tool('who', 'GET /search/customers'),
  ];
  expect(new SearchIndex(tools).search('suspend', () => true).hits).toEqual(tools);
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
    'bill',
    'void',
    'Acme',
  ];
  fc.assert(
    fc.property(fc.subarray(TOOLS), fc.subarray(words, { maxLength: 4 }), (visible, chosen) => {
      const query = chosen.join(' ');
      expect(index.search(query, (one) => visible.includes(one))).toEqual(
        new SearchIndex(visible).search(query, () => true),
      );
    }),
    { seed: 15, numRuns: 300 },
  );
});
