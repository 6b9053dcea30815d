// The SDK's extensions are experimental, so no other file imports the one for skills.

import {
  ProtocolError,
  type ListResourcesResult,
  type ServerContext,
  type ServerExtension,
} from '@modelcontextprotocol/server';
import {
  SkillCatalogError,
  skillEntry,
  SkillsExtension,
  type SkillSource,
} from '@modelcontextprotocol/server/ext/skills';
import type { SkillListing } from '../catalog/catalog.interface.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { INVALID_PARAMS } from '../common/failure.js';
import { SKILL_FILE } from './folders.js';
import { explainFault } from './front-matter.js';
import type { VisibleSkills } from './visible-skills.js';

/** Whether the SDK cannot parse the front matter of a SKILL.md. It reads only a simple kind of YAML. */
export function isYamlTooComplex(skillFile: Buffer): Promise<boolean> {
  return skillEntry('any', { [SKILL_FILE]: skillFile }).then(
    () => false,
    (error: unknown) =>
      SkillCatalogError.isInstance(error) &&
      error.problems.some(({ message }) => message.startsWith(`${SKILL_FILE} frontmatter:`)),
  );
}

/** Checks a skill, and gives its entry in `skills/list`. */
export async function buildListing(
  name: string,
  files: ReadonlyMap<string, Buffer>,
): Promise<SkillListing> {
  try {
    return (await skillEntry(name, Object.fromEntries(files))) as SkillListing;
  } catch (error) {
    if (!SkillCatalogError.isInstance(error)) throw error;
    throw new ConfigurationError(error.problems.map(({ message }) => explainFault(message)));
  }
}

/** Serves `skills/list`, `skills/get` and `resources/directory/read`, and the files as resources. */
export function createSkillsExtension(
  visibleTo: (context: ServerContext) => VisibleSkills,
): ServerExtension {
  const source: SkillSource = {
    async list({ cursor }, context) {
      refuseCursor(cursor);
      const skills = visibleTo(context).list();
      return { skills: skills.map(({ listing }) => listing) };
    },
    get: async (uri, context) => visibleTo(context).find(uri)?.listing,
    // Never called: our own handler of `resources/read` replaces the SDK's. See `setup` below.
    read: async () => undefined,
    async readDirectory(uri, { cursor }, context) {
      refuseCursor(cursor);
      const resources = visibleTo(context).readFolder(uri);
      return resources && { resources };
    },
  };
  const extension = new SkillsExtension({ source, strict: true });

  return {
    id: extension.id,
    setup(server) {
      extension.setup(server);
      // The app's own resources share these methods. A hidden skill's URI goes on to their handler,
      // and so gets the same answer as any URI that is unknown.
      server.use('resources/list', async (request, context, next) => {
        const listed = (await next(request, context)) as ListResourcesResult;
        const skills = visibleTo(context).listAsResources();
        return { ...listed, resources: [...listed.resources, ...skills] };
      });
      server.use('resources/read', (request, context, next) => {
        const file = visibleTo(context).readFile(readUri(request));
        return file ? { contents: [file] } : next(request, context);
      });
      // Accept a subscription without recording it: a skill's files never change while the server runs.
      server.use('resources/subscribe', (request, context, next) =>
        visibleTo(context).hasFile(readUri(request)) ? {} : next(request, context),
      );
    },
  };
}

/** Our middleware runs before the SDK has validated the request, so `uri` may be anything. */
function readUri({ params }: { params?: Record<string, unknown> | undefined }): string {
  return typeof params?.uri === 'string' ? params.uri : '';
}

function refuseCursor(cursor: string | undefined): void {
  if (cursor) throw new ProtocolError(INVALID_PARAMS, 'Invalid cursor: this list has one page.');
}
