import { basename, resolve } from 'node:path';
import type { Resource, Skill } from '../catalog/catalog.interface.js';
import {
  collectProblems,
  ConfigurationError,
  type BootProblem,
} from '../common/configuration.error.js';
import { deepFreeze } from '../common/objects.js';
import { serverProblem, type Settings } from '../options/settings.js';
import { findSkillFolders, readSkillFiles, SKILL_FILE } from './folders.js';
import { simplifyFrontMatter, tidyOpening } from './front-matter.js';
import { checkFileSize, formatMib, SERVER_LIMITS } from './limits.js';
import { buildListing, isYamlTooComplex } from './sdk-extension.js';

const TOO_MANY = `\`skills\` may hold at most ${SERVER_LIMITS.skills} skills, with ${SERVER_LIMITS.files} files and ${formatMib(SERVER_LIMITS.bytes)} in all. List fewer, or share them out among several servers.`;

/** Reads the folders that the option `skills` lists. Gives the skills by name, in name order. */
export async function readSkills(
  settings: Settings,
  resources: readonly Resource[],
  problems: BootProblem[],
): Promise<Map<string, Skill>> {
  const toProblem = (text: string): BootProblem => serverProblem(settings.id, 'options', text);

  const folders = new Set<string>();
  for (const listed of settings.skills ?? []) {
    const find = () => findSkillFolders(resolve(listed));
    const found = await collectProblems(problems, find, (text) =>
      toProblem(`\`skills\` lists "${listed}", but ${text}`),
    );
    for (const folder of found ?? []) folders.add(folder);
  }

  const skills: Omit<Skill, 'position'>[] = [];
  const total = { files: 0, bytes: 0 };
  for (const folder of folders) {
    const read = async () => {
      const skill = await readSkill(folder, settings);
      checkClashes(skill, skills, resources);
      return skill;
    };
    const skill = await collectProblems(problems, read, (text) =>
      toProblem(`the skill in ${folder} cannot be served: ${text}`),
    );
    if (!skill) continue;
    skills.push(skill);
    total.files += skill.files.size;
    for (const bytes of skill.files.values()) total.bytes += bytes.length;
    const { skills: maxSkills, files: maxFiles, bytes: maxBytes } = SERVER_LIMITS;
    if (skills.length > maxSkills || total.files > maxFiles || total.bytes > maxBytes) {
      problems.push(toProblem(TOO_MANY));
      break;
    }
  }
  skills.sort((a, b) => (a.info.name < b.info.name ? -1 : 1));
  return new Map(skills.map((skill, position) => [skill.info.name, { position, ...skill }]));
}

async function readSkill(folder: string, settings: Settings): Promise<Omit<Skill, 'position'>> {
  const files = await readSkillFiles(folder);
  if (files.has(SKILL_FILE)) {
    const tidied = tidyOpening(files.get(SKILL_FILE)!);
    files.set(SKILL_FILE, (await isYamlTooComplex(tidied)) ? simplifyFrontMatter(tidied) : tidied);
  }
  for (const [path, bytes] of files) checkFileSize(path, bytes, settings);

  const listing = deepFreeze(await buildListing(basename(folder), files));
  const { name, description, metadata = {} } = listing.frontmatter;
  // The SDK has checked that its values are strings.
  const info = {
    name,
    description,
    uri: listing.uri,
    metadata: metadata as Record<string, string>,
  };
  return { info: deepFreeze(info), folder, listing, files };
}

function checkClashes(
  { info, listing }: Pick<Skill, 'info' | 'listing'>,
  earlier: readonly Pick<Skill, 'info' | 'folder'>[],
  resources: readonly Resource[],
): void {
  const sameName = earlier.find((other) => other.info.name === info.name);
  if (sameName) {
    throw new ConfigurationError([
      `the skill in ${sameName.folder} has the name "${info.name}" too. Rename one of them.`,
    ]);
  }
  for (const { uri } of listing.resources) {
    const sameUri = resources.find((one) => one.info.uri === uri || one.template?.match(uri));
    if (sameUri)
      throw new ConfigurationError([
        `${sameUri.label} serves ${uri} too. Give it another \`uri\`.`,
      ]);
  }
}
