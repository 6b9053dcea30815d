import { fitJson } from '../../src/budget/fit-json.js';
import { fitText } from '../../src/budget/fit-text.js';

const frame = (selection: object, budget: number, args?: object) => ({
  budget,
  selection,
  continuation: { call: { name: 'read', ...(args && { arguments: args }) } },
  notices: [],
});
function fit(value: unknown, selection = {}, budget = 1000, args?: object) {
  const fitted = fitJson(JSON.stringify(value), frame(selection, budget, args) as any);
  return { ...fitted, value: JSON.parse(fitted.text) };
}
const times = (length: number, make: (at: number) => any) =>
  Array.from({ length }, (_, at) => make(at));
const items = times(300, (id) => ({ id, name: `Item ${id}`, owner: { name: 'Ada' } }));
const page = { items, total: 300, cursor: 'c'.repeat(200) };

describe('shortening', () => {
  it('drops elements before it cuts a string, and says how to go on', () => {
    const { value, notice, next } = fit(page, {}, 1000, { q: 'x' });
    const { length } = value.items;
    expect(length).toBeGreaterThan(5);
    expect(value).toEqual({ ...page, items: items.slice(0, length) });
    expect(next).toEqual({
      name: 'read',
      arguments: { q: 'x' },
      offset: length,
      list: expect.any(String),
    });
    expect(notice).toContain(`items shows ${length} of 300 elements`);
    expect(notice).toContain('the fields id, name, owner.');
    expect(notice).toContain(`call_read_tool ${JSON.stringify(next)}`);
  });

  it('keeps digits, escapes and the order of keys', () => {
    const head = '{"b":9007199254740993,"2":1.10,"1":1E400,"e":"\\u00e9 ","list":[';
    const json = `${head}${'-0.0,'.repeat(900)}1]}`;
    expect(fitJson(json, frame({}, 500)).text.startsWith(`${head}-0.0,`)).toBe(true);
    expect(fitJson(json, frame({ fields: ['1', 'b'] }, 500)).text).toBe(
      '{"b":9007199254740993,"1":1E400}',
    );
  });

  it('keeps the small fields that follow a long string', () => {
    const body = 'word '.repeat(5000);
    const { value, next } = fit({ body, tags: ['a', 'b'], id: 7 });
    expect(value).toMatchObject({ tags: ['a', 'b'], id: 7 });
    expect(next).toEqual({ name: 'read', at: 'body', offset: value.body.indexOf('…[CUT]') });
  });

  it('shares the room between two long lists', () => {
    const { value, notice } = fit({ users: items, orders: items.slice(100) }, {}, 2000);
    expect(Math.min(value.users.length, value.orders.length)).toBeGreaterThan(10);
    expect(notice).toMatch(/users shows \d+ of 300 elements; orders shows \d+ of 200/);
  });

  it("names a cut by its place in the route's answer", () => {
    const list = [...items, { name: 'Zed', body: 'x'.repeat(5000) }];
    expect(fit(list, { find: 'zed' }).next).toMatchObject({ at: '300.body' });
    const last = fit(list, { offset: 300 });
    expect(last.next).toBeUndefined();
    expect(last.notice).toContain('"at":"300.body"');
  });

  it('carries `fields` down into a part', () => {
    const { next } = fit([{ id: 1, rows: items }], { fields: ['rows.name'] });
    expect(next).toMatchObject({ at: '0.rows', fields: ['name'] });
  });

  it('leaves long arguments out of the notice, but not out of `next`', () => {
    const args = { q: 'q'.repeat(3000) };
    const { notice, next } = fit(items, {}, 1000, args);
    expect(notice).toContain(`the same name and arguments, and {"offset":${next!.offset},"list":`);
    expect(next!.arguments).toEqual(args);
  });

  it('steps over an element that can never fit', () => {
    const { text, next } = fitJson(`[${'9'.repeat(2000)},2]`, frame({}, 500));
    expect([text, next!.offset]).toEqual(['[]', 1]);
  });

  it('pages the rows of `[rows, total]`, and keeps the total', () => {
    const { value, notice, next } = fit([items, 300], { offset: 7 });
    const end = 7 + value[0].length;
    expect([value, next!.offset]).toEqual([[items.slice(7, end), 300], end]);
    expect(notice).toContain(`element 0 shows ${end - 7} of 300 elements`);
    expect(fit([items, 300], { find: 'item 299', fields: ['id'] }).text).toBe('[[{"id":299}],300]');
    expect(fit([items, 300], { fields: ['nmae'] }).notice).toContain('the fields id, name');
  });

  it('keeps the many fields of a record around its long list', () => {
    const fields = Object.fromEntries(times(45, (at) => [`field_number_${at}`, `value ${at}`]));
    const wide = { ...fields, items, total: 300 };
    const { value, next } = fit(wide, {}, 2000);
    expect(value).toEqual({ ...wide, items: items.slice(0, next!.offset) });
    expect(fit(wide, { find: 'item 299' }, 2000).value).toEqual({ ...wide, items: [items[299]] });
  });

  it('takes any depth', () => {
    const json = '['.repeat(50_000) + ']'.repeat(50_000);
    for (const selection of [{}, { fields: ['a'] }, { find: 'a' }, { at: '0.0.0' }])
      expect(fitJson(json, frame(selection, 1000)).text).toMatch(/^\[+\]+$/);
  });

  it('says that the lines found in a text are not all of it', () => {
    expect(fitText('one\ntwo\n', false, frame({ find: 'two' }, 500))).toMatchObject({
      text: 'two\n',
      notice: expect.stringContaining('only the matching lines'),
    });
  });

  it('cuts a table between its rows, and not at a break within quotes', () => {
    const csv = `id,note\n${times(200, (id) => `${id},"one\ntwo"\n`).join('')}`;
    for (let budget = 500; budget < 512; budget++)
      expect(fitText(csv, true, frame({}, budget)).text).toMatch(/two"\n$/);
    expect(fitText(csv, true, frame({ find: '199' }, 500))).toMatchObject({
      text: '199,"one\ntwo"\n',
      notice: 'The first line is: id,note',
    });
  });
});

describe('selecting', () => {
  it('finds the one row of a table that has a stray quote', () => {
    const csv = 'id,name\n1,5" nails\n2,"a ""b""\nc"\n3,2" screws\n4,glue\n';
    const found = ['nails', 'b', 'glue'].map((find) => fitText(csv, true, frame({ find }, 500)));
    expect(found.map(({ text }) => text)).toEqual(['1,5" nails\n', '2,"a ""b""\nc"\n', '4,glue\n']);
  });

  it('means the same list whichever `fields` make it shorter than another', () => {
    const tags = times(400, (at) => `tag number ${at}`);
    const select = (more: object) =>
      fit({ items, tags }, { fields: ['items.id', 'tags'], ...more }, 20_000).value;
    expect(select({ find: 'item 299' })).toEqual({ items: [{ id: 299 }], tags });
    expect(select({ offset: 299 })).toEqual({ items: [{ id: 299 }], tags });
    expect(select({ fields: ['tags'], find: '399' })).toEqual({ tags: [tags[399]] });
  });

  it('points to the other list or text that a selection may mean', () => {
    const data = { items, closed: [{ name: 'Zed' }], body: 'word '.repeat(300) };
    expect(fit({ data }, { find: 'zed' }, 4000).notice).toContain('mean data.closed, give that');
    expect(() => fit({ data }, { offset: 900 })).toThrow(
      'If you mean data.body, give that as "at".',
    );
  });

  it('names a wrong field though some of the lists on its way are empty', () => {
    const value = [{ labels: [] }, { labels: [{ name: 'bug' }] }];
    expect(fit(value, { fields: ['labels.nmae'] }).notice).toBe(
      'No field matches "labels.nmae". labels is a list of 1 element with the fields name.',
    );
  });

  it.each([['items.id'], ['items[].id'], ['items[*].id'], ['$.items.*.id'], [' items.id ']])(
    'reads the field %j',
    (field) => {
      expect(fit(page, { find: 'item 299', fields: [field, 'total'] })).toMatchObject({
        text: '{"items":[{"id":299}],"total":300}',
        notice: expect.stringContaining('also says: cursor'),
      });
    },
  );

  it.each([
    ['items.3.owner'],
    ['items[3].owner'],
    [['items', 3, 'owner']],
    [['items', '3', 'owner']],
  ])('goes to %j', (at) => expect(fit(page, { at }).value).toEqual({ name: 'Ada' }));

  it('reads keys that have dots, and none that are inherited', () => {
    const value = JSON.parse('{"@odata.count":2,"__proto__":1,"a":3}');
    expect(fit(value, { at: '@odata.count' }).text).toBe('2');
    expect(fit(value, { fields: ['@odata.count', '__proto__', 'constructor'] }).text).toBe(
      '{"@odata.count":2,"__proto__":1}',
    );
    expect(() => fit(value, { at: 'toString' })).toThrow('has no "toString"');
  });

  it.each([
    ['ZOE', 'Zoë'],
    ['zoë', 'Zoe\u0308'],
    ['strasse', 'Straße'],
    ['lodz', 'Łódź'],
    ['istanbul', 'İSTANBUL'],
    ['a "b', 'a "b"'],
    ['.*', 'a.*b'],
    ['4711', 4711],
  ])('finds %j in %j', (find, name) => {
    expect(fit([{ name: 'x' }, { deep: [{ name }] }], { find }).value).toEqual([
      { deep: [{ name }] },
    ]);
  });

  it("finds in values and in a map's keys, but not in the names of fields", () => {
    const byId = Object.fromEntries(items.map((item) => [`u${item.id}`, item]));
    expect(fit({ byId, total: 1 }, { find: 'U299', fields: ['byId.*.id'] }).value).toEqual({
      byId: { u299: { id: 299 } },
    });
    expect(fit(page, { find: 'owner' }).value.items).toEqual([]);
  });

  it('pages the object that `at` names, or the list that is most of it', () => {
    expect(fit({ a: { x: [1], y: 2, z: 3 } }, { at: 'a', offset: 1 }).text).toBe('{"y":2,"z":3}');
    expect(fit({ a: page }, { at: 'a', offset: 299 }).value.items).toEqual([items[299]]);
  });

  it.each([
    [
      { at: 'itmes' },
      'the result has no "itmes". It is an object with 3 keys: items, total, cursor.',
    ],
    [{ at: 'items.300' }, 'items has no "300". It is a list of 300 elements with the fields id,'],
    [{ at: 'total.x' }, 'total has no "x". It is 300.'],
    [{ at: 'total', find: '3' }, 'There is no list here: total is 300.'],
    [{ offset: 300 }, '"offset" 300 is past the end: items is a list of 300 elements'],
    [{ find: 'item 299', offset: 1 }, 'items has 1 matching element.'],
    [{ at: 'cursor', offset: 200 }, 'the text has 200 characters.'],
  ])('says what is there for %j', (selection, message) => {
    expect(() => fit(page, selection)).toThrow(message);
  });

  it.each([
    [{ find: 'nobody' }, 'No element of items holds "nobody". It is a list of 300 elements with'],
    [{ find: 'name:item' }, '"find" is no query: give one value'],
    [{ find: '7 item' }, '"find" is no query: give one value'],
    [
      { fields: ['total', 'items.nmae'] },
      '"items.nmae". items is a list of 300 elements with the fields id, name',
    ],
    [{ fields: ['items[0].id'] }, '"fields" takes no position in a list: leave out the 0'],
    [{ fields: ['total'], find: 'item 7' }, '"fields" keeps nothing of items, so "find" and'],
    [{ fields: ['name'] }, 'No field matches "name". Paths start at the root: items.name.'],
  ])('has a notice for %j', (selection, notice) => {
    expect(fit(page, selection, 4000).notice).toContain(notice);
  });

  it('does not fault a field for an empty list or a null', () => {
    const value = { items: [], owner: null, others: [{ owner: null }, { owner: { id: 1, x: 2 } }] };
    expect(fit(value, { fields: ['items.id', 'others.owner.id'] })).toMatchObject({
      text: '{"items":[],"others":[{"owner":null},{"owner":{"id":1}}]}',
      notice: '',
    });
  });
});
