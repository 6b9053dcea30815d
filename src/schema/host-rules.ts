import { isRecord } from '../common/objects.js';
import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import { PORTABLE_NAME } from './argument-names.js';
import { admitsArrays, STANDARD_FORMATS } from './json/keywords.js';
import { isPortablePattern } from './pattern.js';

const MAX_INPUT_BYTES = 5000;
const UNIONS = ['anyOf', 'oneOf'];
const COMBINATORS = [...UNIONS, 'allOf'];

interface Rule {
  readonly only?: 'input' | 'output';
  readonly isBrokenBy: (node: McpJsonSchema) => unknown;
  /** Completes "the input schema, at x, ...". */
  readonly finding: string;
}

const RULES: readonly Rule[] = [
  {
    isBrokenBy: (node) =>
      '$ref' in node || '$defs' in node || 'definitions' in node || '$schema' in node,
    finding: 'has $ref, $defs or $schema, which some hosts cannot read. Write it inline.',
  },
  {
    only: 'input',
    isBrokenBy: (node) =>
      Array.isArray(node.type) ||
      'nullable' in node ||
      node.type === 'null' ||
      readMembers(node, UNIONS).some(({ type }) => type === 'null'),
    finding: 'allows null or several types, which some hosts refuse. Give it one type.',
  },
  {
    only: 'input',
    isBrokenBy: (node) =>
      readMembers(node, UNIONS).some((member) => member.type !== 'null' && !isTagged(member)),
    finding: 'is a union with no discriminator, which some hosts erase. Give it one type.',
  },
  {
    isBrokenBy: (node) => admitsArrays(node) && (!isRecord(node.items) || 'prefixItems' in node),
    finding: 'is an array with no `items`, or a tuple, which some hosts refuse. Give it `items`.',
  },
  {
    isBrokenBy: (node) => Object.values(readProperties(node)).some((value) => !isRecord(value)),
    finding: 'has true or false as the schema of a property, which some hosts refuse. Use {}.',
  },
  {
    only: 'input',
    isBrokenBy: ({ enum: values, type }) =>
      Array.isArray(values) &&
      (type === 'array' ||
        new Set(values).size < values.length ||
        values.some((value) => typeof value !== 'string')),
    finding: 'has an `enum` that some hosts refuse. List only strings, each once, on `items`.',
  },
  {
    isBrokenBy: (node) =>
      [node.exclusiveMinimum, node.exclusiveMaximum].some(
        (bound) => typeof bound === 'boolean' || (bound !== undefined && node.type === 'integer'),
      ),
    finding: 'has an exclusive bound that some hosts refuse. Use `minimum` and `maximum`.',
  },
  {
    isBrokenBy: ({ pattern }) => typeof pattern === 'string' && !isPortablePattern(pattern),
    finding: 'has a `pattern` that some hosts cannot compile. Put the rule in its description.',
  },
  {
    isBrokenBy: ({ format }) => format !== undefined && !STANDARD_FORMATS.has(format),
    finding: 'has a `format` that some hosts do not know. Put it in its description.',
  },
  {
    isBrokenBy: (node) => node.default === null,
    finding: 'has `default: null`, which some hosts refuse. Remove it.',
  },
  {
    only: 'input',
    isBrokenBy: (node) => Object.keys(readProperties(node)).some((key) => !PORTABLE_NAME.test(key)),
    finding: 'has a property name that some hosts refuse. Use up to 64 of A-Z a-z 0-9 _ . -',
  },
  {
    only: 'output',
    isBrokenBy: (node) => node.additionalProperties === false,
    finding: 'forbids extra keys, so clients would reject a good result. Allow them.',
  },
];

const RULES_FOR = {
  input: RULES.filter(({ only }) => only !== 'output'),
  output: RULES.filter(({ only }) => only !== 'input'),
};

/** Lists what a known MCP host would refuse or alter in a schema, each with its fix. */
export function checkHostRules(schema: McpJsonSchema, kind: 'input' | 'output'): string[] {
  const findings: string[] = [];
  const isObject = schema.type === 'object' && isRecord(schema.properties);
  if (!isObject || COMBINATORS.some((key) => key in schema)) {
    findings.push(
      `the ${kind} schema is not a plain object at its root, which some hosts refuse. Give it ` +
        '`type: "object"` and `properties`, and no anyOf, oneOf or allOf.',
    );
  }

  const visit = (node: unknown, path: string): void => {
    if (!isRecord(node)) return;
    for (const { isBrokenBy, finding } of RULES_FOR[kind]) {
      if (isBrokenBy(node))
        findings.push(`the ${kind} schema${path && `, at "${path}",`} ${finding}`);
    }
    const inside = (key: string): string => (path ? `${path}.${key}` : key);
    for (const map of [node.properties, node.$defs]) {
      if (isRecord(map)) for (const key of Object.keys(map)) visit(map[key], inside(key));
    }
    if (node.items) visit(node.items, `${path}[]`);
    if (node.additionalProperties) visit(node.additionalProperties, inside('*'));
    for (const member of readMembers(node, COMBINATORS)) visit(member, path);
  };
  visit(schema, '');

  const bytes = kind === 'input' ? Buffer.byteLength(JSON.stringify(schema)) : 0;
  if (bytes > MAX_INPUT_BYTES) {
    findings.push(
      `the input schema has ${bytes} bytes, and some hosts cut one of over ${MAX_INPUT_BYTES}. ` +
        'Leave fields out with `omit`, or shorten their descriptions.',
    );
  }
  return [...new Set(findings)];
}

function readProperties(node: McpJsonSchema): Record<string, unknown> {
  return isRecord(node.properties) ? node.properties : {};
}

function readMembers(node: McpJsonSchema, keys: string[]): McpJsonSchema[] {
  const members: McpJsonSchema[] = [];
  for (const key of keys) {
    const list = node[key];
    if (Array.isArray(list)) members.push(...list.filter(isRecord));
  }
  return members;
}

/** Whether a member of a union has a property that can tell it from the others. */
function isTagged(member: McpJsonSchema): boolean {
  return Object.values(readProperties(member)).some(
    (property) => isRecord(property) && ('const' in property || 'enum' in property),
  );
}
