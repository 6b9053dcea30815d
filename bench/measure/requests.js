// The requests of a case, and what makes each answer right.
import assert from 'node:assert/strict';
import {
  createService,
  inputOf,
  operation,
  operations,
  ROUTE_CHOICES,
  TOKENS,
} from '../app/workload.js';

export const REVISIONS = { modern: '2026-07-28', legacy: '2025-11-25' };

const META = {
  'io.modelcontextprotocol/protocolVersion': REVISIONS.modern,
  'io.modelcontextprotocol/clientInfo': { name: 'bench', version: '1.0.0' },
  'io.modelcontextprotocol/clientCapabilities': {},
};

function withJson(method, path, headers, json) {
  const body = JSON.stringify(json);
  const framing = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  return { method, path, headers: { ...headers, ...framing }, body };
}

function rpc(era, authorization, id, method, params) {
  const isModern = era === 'modern';
  const headers = {
    authorization,
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': REVISIONS[era],
    ...(isModern && { 'mcp-method': method }),
    ...(isModern && params.name && { 'mcp-name': params.name }),
  };
  const all = isModern ? { ...params, _meta: META } : params;
  return withJson('POST', '/mcp', headers, { jsonrpc: '2.0', id, method, params: all });
}

function resultOf(answer, id) {
  assert.equal(answer.id, id);
  assert.ok(answer.result && !answer.result.isError, JSON.stringify(answer).slice(0, 500));
  return answer.result;
}

/** A case with no `era` is plain REST. */
export function callRequest({ side, era, tools, route, result }, variant, change = {}) {
  const { name, area, action } = operation(ROUTE_CHOICES[route](tools));
  const { authorization = TOKENS.admin, ...fields } = change;
  const { id, ...body } = { ...inputOf(variant), ...fields };
  const expected = createService(result)(name, id, body);
  if (!era) {
    return {
      ...withJson('PATCH', `/${area}/${id}/${action}`, { authorization }, body),
      check: (answer) => assert.deepEqual(answer, expected),
    };
  }
  return {
    ...rpc(era, authorization, variant, 'tools/call', { name, arguments: { id, ...body } }),
    check(answer) {
      const { content, structuredContent } = resultOf(answer, variant);
      assert.deepEqual(JSON.parse(content[0].text), expected);
      if (side !== 'peer') assert.deepEqual(structuredContent, { result: expected });
    },
  };
}

export function listRequest({ side, era, tools }, variant) {
  const role = ['filtered', 'guardedList'].includes(side) ? 'member' : 'admin';
  const visible = operations(tools).filter(({ roles }) => roles.includes(role));
  return {
    ...rpc(era, TOKENS[role], variant, 'tools/list', {}),
    check(answer) {
      const listed = resultOf(answer, variant).tools;
      const namesOf = (list) => new Set(list.map(({ name }) => name));
      assert.equal(listed.length, visible.length);
      assert.deepEqual(namesOf(listed), namesOf(visible));
      for (const { inputSchema } of listed) {
        assert.deepEqual(Object.keys(inputSchema.properties), Object.keys(inputOf(0)));
      }
    },
  };
}

/** A call of any tool, whose result goes to `check`. */
export const toolRequest = (name, args, variant, check) => ({
  ...rpc('modern', TOKENS.admin, variant, 'tools/call', { name, arguments: args }),
  check: (answer) => check(resultOf(answer, variant)),
});

/** The requests of the search scenario. Every tool has some of the query's words: the worst case. */
export function searchRequest(spec, variant) {
  if (spec.side === 'guardedList') return listRequest(spec, variant);
  if (spec.side === 'searchList') {
    const names = ['search_tools', 'call_read_tool', 'call_write_tool'];
    return {
      ...rpc(spec.era, TOKENS.admin, variant, 'tools/list', {}),
      check: (answer) =>
        assert.deepEqual(
          resultOf(answer, variant).tools.map(({ name }) => name),
          names,
        ),
    };
  }
  const { name, area, action } = operation(Math.floor((spec.tools * variant) / 8));
  const query = `change the status of a record in ${area} with ${action}`;
  return toolRequest('search_tools', { query }, variant, ({ structuredContent: { result } }) => {
    assert.equal(result[0].name, name);
  });
}

/** A side that let one of these through would be doing less work than the others. */
export const REFUSED = [
  { authorization: 'Bearer unknown' },
  { id: 'seven' },
  { title: '' },
  { priority: 6 },
  { status: 'lost' },
  { tags: [1] },
];
