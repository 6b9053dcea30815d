import fc from 'fast-check';

/** Text that has meant something to a URL, a header, a log or an object. */
export const nastyText = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 8 }),
  fc
    .array(
      fc.constantFrom(
        '..',
        '.',
        '/',
        '\\',
        '%2F',
        '%2e',
        '%',
        '?',
        '#',
        '&',
        '=',
        ';',
        ' ',
        '\r\n',
        '\0',
        '\ud800',
        '"',
        '[',
        ']',
        'me',
        'admin',
        'mcp',
        'a',
        'X-Injected: 1',
        '__proto__',
        'constructor',
        'prototype',
      ),
      { maxLength: 4 },
    )
    .map((parts) => parts.join('')),
);

/** Own `__proto__` keys survive `JSON.stringify`, as they would come over the wire. */
const objectOf = (key: fc.Arbitrary<string>, value: fc.Arbitrary<unknown>) =>
  fc.array(fc.tuple(key, value), { maxLength: 4 }).map((entries) => Object.fromEntries(entries));

const polluting = fc.constantFrom(
  '{"__proto__":{"polluted":1}}',
  '{"constructor":{"prototype":{"polluted":1}}}',
);

export const nastyValue = fc.oneof(
  { weight: 4, arbitrary: nastyText },
  { weight: 2, arbitrary: fc.jsonValue({ maxDepth: 2 }) },
  { weight: 1, arbitrary: polluting },
  { weight: 1, arbitrary: polluting.map((text) => JSON.parse(text)) },
  { weight: 1, arbitrary: objectOf(nastyText, nastyText) },
);

export const argumentsOf = (names: string[]) =>
  objectOf(
    fc.oneof(
      { weight: 6, arbitrary: fc.constantFrom(...names) },
      { weight: 1, arbitrary: nastyText },
    ),
    nastyValue,
  );

/** Mostly the right value, so that one fault at a time is the usual case. */
export const mostly = <T>(right: fc.Arbitrary<T> | T, ...wrong: unknown[]) =>
  fc.oneof(
    { weight: 12, arbitrary: right instanceof fc.Arbitrary ? right : fc.constant(right) },
    { weight: 1, arbitrary: fc.constantFrom(...wrong) },
  ) as fc.Arbitrary<any>;

/** A `tools/call` or `tools/list` of either era, with its headers: valid, or nearly so. */
export const requestOf = (names: string[], args: fc.Arbitrary<unknown>) =>
  fc
    .record({
      isModern: fc.boolean(),
      jsonrpc: mostly('2.0', '1.0', undefined),
      id: mostly(fc.oneof(fc.integer(), nastyText), null, undefined, 1.5, 1e21, {}, true),
      method: mostly(
        fc.constantFrom('tools/call', 'tools/call', 'tools/call', 'tools/list'),
        'ping',
        'tools/CALL',
        7,
      ),
      name: mostly(fc.constantFrom(...names), 'unknown', '__proto__', '', 7, undefined),
      arguments: mostly(args, undefined, null, [], 7, 'text'),
      extra: mostly(
        {},
        { cursor: 'x' },
        { task: {} },
        { requestState: 'x' },
        { inputResponses: {} },
        { other: 1 },
      ),
      stray: mostly(
        {},
        { other: 1 },
        { error: { code: 1, message: '' } },
        { params: { _meta: null } },
        { params: { _meta: [] } },
        { result: {} },
        { params: null },
        { params: [] },
        { params: undefined },
      ),
      meta: mostly(
        fc.constantFrom({}, { progressToken: 1 }, { 'example.com/id': 'x' }),
        { progressToken: {} },
        { progressToken: 1.5 },
        { progressToken: null },
        { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' },
        { 'io.modelcontextprotocol/clientCapabilities': {} },
        { 'io.modelcontextprotocol/logLevel': 'loud' },
        { 'io.modelcontextprotocol/related-task': 1 },
      ),
      revision: mostly('2026-07-28', '2027-01-01', '2025-11-25', 7),
      capabilities: mostly(
        fc.constantFrom({}, { elicitation: { form: {} } }),
        undefined,
        null,
        [],
        { roots: 1 },
        { tasks: 1 },
        { extensions: { a: 1 } },
        { elicitation: { form: { applyDefaults: 1 } } },
      ),
      clientInfo: mostly(
        fc.constantFrom(undefined, { name: 'a', version: '1' }),
        { name: 'a' },
        { name: 'a', version: 1 },
        { name: 'a', version: '1', icons: [{}] },
        null,
        'a',
      ),
      legacyVersion: mostly(
        fc.constantFrom(undefined, '2025-03-26', '2025-11-25'),
        '1999-01-01',
        '2026-07-28',
        '',
      ),
      headers: mostly(
        {},
        { 'mcp-protocol-version': undefined },
        { 'mcp-method': undefined },
        { 'mcp-method': 'ping' },
        { 'mcp-name': undefined },
        { 'mcp-name': 'other' },
        { 'mcp-name': `=?base64?${btoa(names[0]!)}?=` },
        { 'mcp-session-id': 'x' },
        { accept: 'application/json' },
      ),
    })
    .map((one) => {
      const envelope = {
        'io.modelcontextprotocol/protocolVersion': one.revision,
        'io.modelcontextprotocol/clientCapabilities': one.capabilities,
        'io.modelcontextprotocol/clientInfo': one.clientInfo,
      };
      const isCall = one.method === 'tools/call';
      const _meta = one.isModern ? { ...envelope, ...one.meta } : one.meta;
      const params = {
        ...(isCall && { name: one.name, arguments: one.arguments }),
        _meta,
        ...one.extra,
      };
      const headers = one.isModern
        ? {
            'mcp-protocol-version': String(one.revision),
            'mcp-method': String(one.method),
            'mcp-name': isCall ? one.name : undefined,
          }
        : { 'mcp-protocol-version': one.legacyVersion };
      return {
        body: { jsonrpc: one.jsonrpc, id: one.id, method: one.method, params, ...one.stray },
        headers: { ...headers, ...one.headers },
      };
    });
