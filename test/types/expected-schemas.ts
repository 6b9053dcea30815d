// The input schemas of the tools of app/, whichever compiler read it and whichever built it.

const string = { type: 'string' };
const number = { type: 'number' };
const boolean = { type: 'boolean' };
const listOf = (items: object) => ({ type: 'array', items });
const objectOf = (properties: object, ...required: string[]) => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
});
const closed = (properties: object, ...required: string[]) => ({
  ...objectOf(properties, ...required),
  additionalProperties: false,
});

const status = { ...string, enum: ['closed', 'open'] };
const title = { ...string, description: 'What the issue is about.' };
const clearable = { ...string, description: 'Send null to clear it.' };
const limit = { ...number, description: 'How many to give. Größe, 大小, 🙂.' };
const sort = (...values: string[]) => ({
  ...string,
  enum: values,
  description: 'The field to sort by.',
});
const address = closed({ city: string }, 'city');
const validated = {
  count: { type: 'integer', description: 'From the comment.' },
  letter: { ...string, enum: ['a'], description: 'From Swagger.' },
  photo: clearable,
  address,
  stops: listOf(address),
};

const cat = closed({ lives: number }, 'lives');

export const EXPECTED_SCHEMAS = {
  list_issues: closed({ status, limit, sort: sort('due', 'title') }),
  // What the pipe takes, and not what it gives the handler.
  paged_issues: closed({ page: number }),
  both_issues: objectOf({ limit, sort: sort('due'), text: string }),
  create_issues: closed(
    {
      title,
      status,
      priority: {
        type: 'integer',
        minimum: 1,
        maximum: 2,
        description: 'One of: 1 (Low), 2 (High).',
      },
      assignee: clearable,
      due: { ...string, format: 'date-time' },
      labels: listOf(string),
      place: closed(
        { city: string, point: { ...listOf(number), description: 'In order: number, number.' } },
        'city',
      ),
      counts: { ...objectOf({}), additionalProperties: number },
    },
    'title',
    'priority',
  ),
  update_issues: closed({ id: number, title, assignee: clearable }, 'id'),
  tag_issues: objectOf(
    {
      status,
      ids: listOf(number),
      tags: { ...listOf(string), description: 'The new tags.' },
      note: closed({ text: string }, 'text'),
    },
    'status',
    'tags',
  ),
  notify_issues: {
    ...objectOf(
      {
        notice: {
          type: 'object',
          anyOf: [
            closed({ kind: { ...string, enum: ['email'] }, address: string }, 'kind', 'address'),
            closed({ kind: { ...string, enum: ['sms'] }, phone: string }, 'kind', 'phone'),
          ],
        },
      },
      'notice',
    ),
    additionalProperties: true,
  },
  order_issues: closed(
    {
      total: { description: 'Either number or string.' },
      customerId: { type: 'integer' },
      size: { ...string, enum: ['large', 'small'] },
      tags: listOf(string),
      placedAt: string,
      extra: {},
      customer: closed({
        connect: closed({ id: number }, 'id'),
        create: closed({ name: string, orders: listOf(expect.any(Object)) }, 'name'),
      }),
    },
    'total',
  ),
  outline_issues: objectOf(
    { body: listOf(closed({ text: string, children: listOf(expect.any(Object)) }, 'text')) },
    'body',
  ),
  adopt_issues: closed({
    lives: number,
    breed: string,
    parent: closed({
      lives: number,
      breed: string,
      parent: { type: 'object', description: 'Has the same fields as the object that holds it.' },
    }),
  }),
  endless_issues: closed(
    { value: string, next: closed({ value: listOf(string), next: expect.any(Object) }, 'value') },
    'value',
  ),

  create_cats: closed({ lives: number }, 'lives'),
  create_dogs: closed({ breed: string }, 'breed'),
  create_fish: closed({ fins: number }, 'fins'),
  replace_birds: closed({ wings: boolean }, 'wings'),

  add_odd: objectOf(
    {
      body: {
        description:
          'Either array or object. The object is { name: string /* As printed. */, owner?: string }. Each element is such an object.',
      },
    },
    'body',
  ),
  search_odd: closed({
    where: closed({
      AND: {
        description:
          'Either array or object. Has the same fields as the object that holds it. Each element is such an object.',
      },
      name: { description: 'Either string or object. The object is { in: Array<string> }.' },
    }),
    rule: { description: expect.stringMatching(/^Either array or string\./) },
    size: { description: 'Values include "auto". Either string or number.' },
    level: { description: 'One of: "", 0 (Low), 1 (High).' },
  }),
  adopt_odd: closed({ pet: closed({ lives: number, breed: string }), cat }),
  draft_odd: closed({
    note: clearable,
    due: { ...string, format: 'date-time' },
    cat: closed({ lives: number }),
  }),
  store_odd: closed({
    at: { ...string, format: 'date-time' },
    cat,
    id: { ...string, description: 'Format: `usr_${string}`.' },
    link: string,
    row: listOf({ description: 'Either number or string.' }),
    json: { description: 'Send null to clear it.' },
    text: { ...string, description: 'Stands for "#text".' },
  }),
  configure_odd: {
    ...objectOf({}),
    additionalProperties: { description: 'Either number or string.' },
  },

  validated_decorated: objectOf({ ...validated, undecorated: boolean }, 'count', 'letter'),
  whitelisted_decorated: objectOf(validated, 'count', 'letter'),
  plain_decorated: closed({ name: string, size: { ...number, default: 10 } }, 'name'),
  documented_decorated: objectOf({ shown: string }, 'shown'),
  parsed_decorated: objectOf({ text: string }, 'text'),
  find_decorated: closed({ year: number, page: { type: 'integer' }, text: string }, 'year', 'page'),
  anything_decorated: { ...objectOf({}), additionalProperties: true },
};

export const schemasByName = (tools: readonly { name: string; inputSchema: object }[]) =>
  Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema]));
