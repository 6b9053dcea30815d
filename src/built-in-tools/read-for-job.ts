import type { Grant } from '../authorization/grant.js';
import { isForModel } from '../catalog/built-in-names.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { Arguments } from '../invocation/call.js';
import type { WholeJob } from '../invocation/whole-job.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { unknownTool } from './unknown-tool.js';

/** Makes an inner call that only reads. It refuses a tool that writes, or that needs the user's approval. */
export const readForJob = (job: WholeJob, name: string, args: Arguments): Promise<ToolSuccess> =>
  job.call(name, args, { check: (grant) => checkOnlyReads(job.server.catalog, grant, name) });

async function checkOnlyReads(
  catalog: Catalog,
  grant: Grant,
  name: string,
): Promise<Failure | undefined> {
  const refuse = (reason: string): Failure => Failure.invalidArguments([`${name} ${reason}`]);
  if (catalog.builtIns.has(name)) return refuse("is a built-in tool. Name one of the app's own.");
  const tool = grant.find(catalog.tools, name);
  if (!tool || !isForModel(tool)) return unknownTool(catalog, grant, name);
  if (!tool.info.readOnlyHint) return refuse('is not read-only, so it was not called.');
  if (tool.options.confirm)
    return refuse("needs the user's approval each time, so it was not called. Call it on its own.");
  return undefined;
}
