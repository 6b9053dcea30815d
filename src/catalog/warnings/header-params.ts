import { isRecord } from '../../common/objects.js';
import type { McpJsonSchema } from '../../interfaces/schema.interface.js';

const KEY = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const TYPES: unknown[] = ['string', 'integer', 'boolean'];
// These keywords hold data, not schemas, so `x-mcp-header` means nothing inside them.
const DATA_KEYWORDS = ['const', 'default', 'enum', 'example', 'examples'];

/** Finds invalid uses of `x-mcp-header`, for which the protocol tells clients to drop the tool. */
export function headerParamFaults(inputSchema: McpJsonSchema): string[] {
  // Few schemas use it, and searching the text is much faster than walking the schema.
  if (!JSON.stringify(inputSchema).includes(KEY)) return [];
  const names = new Set<string>();
  const findFault = (node: Record<string, unknown>, isProperty: boolean): string | undefined => {
    const name = node[KEY];
    if (!isProperty) return 'is not on a plain property. Move it out of lists and unions';
    if (typeof name !== 'string' || !TOKEN.test(name))
      return 'is no header name. Use letters, digits and "-"';
    if (!TYPES.includes(node.type))
      return 'is not on a string, an integer or a boolean. Change the type';
    const isRepeated = names.has(name.toLowerCase());
    names.add(name.toLowerCase());
    return isRepeated ? 'has the name of another one. Give it its own' : undefined;
  };

  const visit = (node: unknown, path: string[], isPlain: boolean): string[] => {
    if (Array.isArray(node)) return node.flatMap((item) => visit(item, path, false));
    if (!isRecord(node)) return [];
    const fault = KEY in node && findFault(node, isPlain && path.length > 0);
    const inner = Object.entries(node).flatMap(([keyword, value]) => {
      if (DATA_KEYWORDS.includes(keyword)) return [];
      if (keyword !== 'properties' || !isRecord(value)) return visit(value, path, false);
      return Object.entries(value).flatMap(([name, one]) => visit(one, [...path, name], isPlain));
    });
    if (!fault) return inner;
    return [
      `clients drop it, since \`${KEY}\` at "${path.join('.')}" ${fault}, or remove it.`,
      ...inner,
    ];
  };
  return visit(inputSchema, [], true);
}
