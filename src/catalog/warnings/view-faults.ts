import { listViewUris } from '../app-views.js';
import type { Catalog, Tool } from '../catalog.interface.js';

const VIEW_TYPE = 'text/html;profile=mcp-app';

/** Lists why a host could not show the MCP Apps view that a tool names. */
export function viewFaults({ options }: Tool, resources: Catalog['resources']): string[] {
  return listViewUris(options.meta).flatMap((uri) => {
    const subject = `its \`resourceUri\` ${JSON.stringify(uri)}`;
    if (typeof uri !== 'string' || !uri.startsWith('ui://'))
      return `${subject} is refused by hosts. Give the view a URI that starts with "ui://".`;

    const all = [...resources.values()];
    const view =
      all.find(({ info }) => info.uri === uri) ?? all.find(({ template }) => template?.match(uri));
    if (!view)
      return `${subject} names no resource of this server. Correct it, or add an @McpResource() with that \`uri\`.`;
    return view.info.mimeType === VIEW_TYPE
      ? []
      : `${subject} names ${view.label}, which hosts know as a view only by its type. Give it \`mimeType: '${VIEW_TYPE}'\`.`;
  });
}
