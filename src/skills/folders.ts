// Reads skills from the disk. It runs at boot only: no request leads to a file system call.

import type { Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, sep } from 'node:path';
import { ConfigurationError } from '../common/configuration.error.js';
import { formatMib, SKILL_LIMITS } from './limits.js';

export const SKILL_FILE = 'SKILL.md';

/** How many levels of folders, such as `billing/refunds`, are searched for skills. */
const MAX_SEARCH_DEPTH = 3;

interface FolderItem {
  readonly name: string;
  readonly path: string;
  /** Its path with every link resolved. */
  readonly realPath: string;
  readonly stats: Stats;
}

function refuse(reason: string): never {
  throw new ConfigurationError([reason]);
}

/** Runs a file system call, and turns its failure into a boot error that names the fix. */
async function onDisk<T>(path: string, read: (path: string) => Promise<T>): Promise<T> {
  try {
    return await read(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return refuse(
      code === 'ENOENT' || code === 'ELOOP'
        ? `${path} leads to no file. Remove it, or mend the link.`
        : `${path} cannot be read (${code}). Let the app's user read it.`,
    );
  }
}

const resolveLinks = (path: string): Promise<string> => onDisk(path, (one) => realpath(one));

function isInside(folder: string, path: string): boolean {
  const fromFolder = relative(folder, path);
  return fromFolder.split(sep)[0] !== '..' && !isAbsolute(fromFolder);
}

/** Leaves out hidden files, such as `.env`, `.git` and `.DS_Store`. */
async function listNames(folder: string): Promise<string[]> {
  const names = await onDisk(folder, (path) => readdir(path));
  return names.filter((name) => !name.startsWith('.')).sort();
}

async function inspectItem(folder: string, name: string): Promise<FolderItem> {
  const path = join(folder, name);
  const realPath = await resolveLinks(path);
  return { name, path, realPath, stats: await onDisk(realPath, (one) => stat(one)) };
}

/** The skills in a folder that the option lists: the folder itself, or else the folders in it. */
export async function findSkillFolders(listed: string): Promise<string[]> {
  const stats = await stat(listed).catch(({ code }: NodeJS.ErrnoException) =>
    refuse(
      code === 'ENOENT' || code === 'ENOTDIR'
        ? `${listed} does not exist. A relative path starts at the working directory. Correct the path, or deploy the folder with the app.`
        : `${listed} cannot be read (${code}). Let the app's user read it.`,
    ),
  );
  if (!stats.isDirectory())
    refuse(`${listed} is a file. List the folder that holds ${SKILL_FILE}.`);
  const root = await resolveLinks(listed);

  async function search(folder: string, depth: number): Promise<string[]> {
    const names = await listNames(folder);
    if (names.includes(SKILL_FILE)) return [folder];
    const misspelt = names.find((name) => /^skills?\.md(\.txt)?$/i.test(name));
    const found: string[] = [];
    for (const name of depth < MAX_SEARCH_DEPTH ? names : []) {
      const child = await inspectItem(folder, name);
      if (!child.stats.isDirectory()) continue;
      if (!isInside(root, child.realPath))
        refuse(`${child.path} is a link out of that folder. Remove it, and list its target.`);
      // An empty folder is what git leaves of a skill that was removed.
      if ((await listNames(child.path)).length === 0) continue;
      // Beside a misspelt SKILL.md, this is probably that skill's own folder, such as `scripts`.
      // Skip it, so that the error below names the misspelling.
      if (misspelt && !(await listNames(child.path)).includes(SKILL_FILE)) continue;
      found.push(...(await search(child.path, depth + 1)));
    }
    if (found.length > 0) return found;
    return refuse(
      misspelt
        ? `${folder} has ${misspelt}, but no ${SKILL_FILE}. Rename the file.`
        : `${folder} has no ${SKILL_FILE}. Add one, or move the folder away.`,
    );
  }
  return search(listed, 0);
}

/** A skill's files, by their paths in its folder. A link is followed only within that folder. */
export async function readSkillFiles(skillFolder: string): Promise<Map<string, Buffer>> {
  const root = await resolveLinks(skillFolder);
  const files = new Map<string, Buffer>();
  const totals = { files: 0, folders: 0, bytes: 0 };

  /** `ancestors` holds the real paths of the folders above, to detect a link that makes a loop. */
  async function visit(folder: string, prefix: string, ancestors: string[]): Promise<void> {
    for (const name of await listNames(folder)) {
      const { path, realPath, stats } = await inspectItem(folder, name);
      if (!isInside(root, realPath))
        refuse(`${path} is a link out of the skill's folder. Put a copy in its place.`);
      if (ancestors.includes(realPath))
        refuse(`${path} is a link to a folder that holds it. Remove the link.`);
      if (!stats.isFile() && !stats.isDirectory())
        refuse(`${path} is neither a file nor a folder. Remove it.`);

      const kind = stats.isFile() ? 'files' : 'folders';
      if (++totals[kind] > SKILL_LIMITS.files)
        refuse(`it has more than ${SKILL_LIMITS.files} ${kind}. Remove some, or split the skill.`);
      if (kind === 'folders') {
        await visit(path, `${prefix}${name}/`, [...ancestors, realPath]);
        continue;
      }
      if ((totals.bytes += stats.size) > SKILL_LIMITS.bytes)
        refuse(`it is over ${formatMib(SKILL_LIMITS.bytes)}. Remove files, or split the skill.`);
      files.set(prefix + name, await onDisk(realPath, (one) => readFile(one)));
    }
  }
  await visit(skillFolder, '', [root]);
  return files;
}
