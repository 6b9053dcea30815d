import { isRecord } from '../common/objects.js';
import { KEYWORDS } from './json/keywords.js';
import { describe, describeValues, NULL_NOTE } from './json/write-keywords.js';

type Node = Readonly<Record<string, unknown>>;

/** Rewrites one node of an input schema, for a host that would misread it. */
export type Dialect = (node: Node) => Node;

const withNotes = (node: Node, notes: string[]): Node =>
  notes.length > 0 ? { ...node, description: describe(readDescription(node), notes) } : node;

const readDescription = (node: unknown): string | undefined =>
  isRecord(node) && typeof node.description === 'string' ? node.description : undefined;

/**
 * Gemini CLI validates arguments itself, so it would refuse the null that clears a field. It
 * accepts OpenAPI's `nullable`, which other hosts refuse.
 */
const forGemini: Dialect = (node) =>
  readDescription(node)?.includes(NULL_NOTE) ? orNull(node) : node;

function orNull({ enum: values, ...node }: Node): Node {
  return {
    // An `enum` would have to list null, and may list only strings.
    ...withNotes(node, Array.isArray(values) ? [describeValues(values)] : []),
    ...(node.type !== undefined && { nullable: true }),
    ...(Array.isArray(node.anyOf) && {
      anyOf: node.anyOf.map((one) => (isRecord(one) ? orNull(one) : one)),
    }),
  };
}

const UNSEEN_IN_CODEX = [...new Set(Object.values(KEYWORDS).flat()), 'default', 'examples'].filter(
  (key) => key !== 'minItems',
);

/**
 * Codex hides bounds, formats and defaults from the model, and hides a value that has no `type`
 * entirely. It does show descriptions, so these facts are copied into them.
 */
const forCodex: Dialect = (node) => {
  const rules = UNSEEN_IN_CODEX.filter((key) => key in node).map(
    (key) => `${key}: ${JSON.stringify(node[key])}`,
  );
  const notes = rules.length > 0 ? [`${rules.join(', ')}.`] : [];
  const properties = Object.entries(isRecord(node.properties) ? node.properties : {});
  const inside = properties.map(([name, value]) => [JSON.stringify(name), value] as const);
  for (const [label, value] of [...inside, ['Each element', node.items] as const]) {
    const description = isRecord(value) && !value.type && readDescription(value);
    if (description) notes.push(`${label}: ${description}`);
  }
  return withNotes(node, notes);
};

/** Chooses a dialect by the client's name or its `User-Agent`. Most clients need none. */
export function chooseDialect(client: string | undefined): Dialect | undefined {
  if (client?.startsWith('gemini-cli')) return forGemini;
  return client?.startsWith('codex-mcp-client') ? forCodex : undefined;
}

/** A copy of a schema in which every node is rewritten, the innermost first. */
export function inDialect<Schema>(schema: Schema, dialect: Dialect): Schema {
  if (!isRecord(schema)) return schema;
  const rewrite = (value: unknown): unknown => inDialect(value, dialect);
  const { properties, items, additionalProperties, anyOf } = schema;
  return dialect({
    ...schema,
    ...(isRecord(properties) && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, value]) => [name, rewrite(value)]),
      ),
    }),
    ...(isRecord(items) && { items: rewrite(items) }),
    ...(isRecord(additionalProperties) && { additionalProperties: rewrite(additionalProperties) }),
    ...(Array.isArray(anyOf) && { anyOf: anyOf.map(rewrite) }),
  }) as Schema;
}
