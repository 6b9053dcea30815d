import type { Catalog } from '../catalog/catalog.interface.js';
import { cannotExpose } from '../catalog/discover.js';
import type { BootProblem } from '../common/configuration.error.js';
import type { McpStore } from '../interfaces/store.interface.js';
import type { UploadStore } from '../invocation/uploads/upload-store.js';
import type { Settings } from '../options/settings.js';
import { lacksRecords, recordsOf } from '../store/records-of.js';

/** Where uploaded files wait, if any tool takes one. Otherwise nothing is loaded. */
export async function prepareUploads(
  catalog: Catalog,
  store: McpStore,
  settings: Settings,
  problems: BootProblem[],
): Promise<UploadStore | undefined> {
  const tools = [...catalog.tools.values()].filter(({ signature }) => signature.takesFiles);
  if (tools.length === 0) return undefined;
  const records = recordsOf(store);
  if (!records) {
    problems.push(...tools.map((tool) => cannotExpose(tool, lacksRecords('a file argument'))));
    return undefined;
  }
  const { UploadStore } = await import('../invocation/uploads/upload-store.js');
  return new UploadStore(records, settings);
}
