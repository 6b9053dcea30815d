import { isUtf8 } from 'node:buffer';
import type { Resource, ResourceContents } from '@modelcontextprotocol/server';
import { lookup } from 'mime-types';
import type { Grant } from '../authorization/grant.js';
import type { Skill } from '../catalog/catalog.interface.js';
import { SKILL_FILE } from './folders.js';

const FOLDER_TYPE = 'inode/directory';

type FileContents = ResourceContents & ({ text: string } | { blob: string });

/** The skills that one caller may see. Every request goes through it, so a hidden one is unknown. */
export class VisibleSkills {
  constructor(
    private readonly skills: ReadonlyMap<string, Skill>,
    private readonly grant: Grant,
  ) {}

  list(): Skill[] {
    return [...this.skills.values()].filter((skill) => this.grant.allowsSkill(skill));
  }

  /** Each SKILL.md, for hosts that know resources but not skills. */
  listAsResources(): Resource[] {
    return this.list().map(({ info: { uri, name, description }, files }) => ({
      uri,
      name,
      description,
      mimeType: 'text/markdown',
      size: files.get(SKILL_FILE)!.length,
    }));
  }

  /** The skill whose SKILL.md has this URI. */
  find(uri: string): Skill | undefined {
    const skill = this.locate(uri)?.skill;
    return skill?.info.uri === uri ? skill : undefined;
  }

  hasFile(uri: string): boolean {
    const place = this.locate(uri);
    return place?.skill.files.has(place.path) ?? false;
  }

  readFile(uri: string): FileContents | undefined {
    const place = this.locate(uri);
    const bytes = place?.skill.files.get(place.path);
    if (!place || !bytes) return undefined;
    const mimeType = guessType(place.path, bytes);
    return isUtf8(bytes)
      ? { uri, mimeType, text: bytes.toString() }
      : { uri, mimeType, blob: bytes.toString('base64') };
  }

  /** The files and folders directly in a folder of a skill. */
  readFolder(uri: string): Resource[] | undefined {
    const place = this.locate(uri);
    if (!place) return undefined;
    const { listing, files } = place.skill;
    const prefix = place.path === '' || place.path.endsWith('/') ? place.path : `${place.path}/`;
    // A child's URI is the start of a file's URI. Split at "/", `skill://name` is three parts of it.
    const childParts = 3 + prefix.split('/').length;
    const children = new Map<string, Resource>();
    for (const file of listing.resources) {
      const { path } = parseSkillUri(file.uri)!;
      if (!path.startsWith(prefix)) continue;
      const name = path.slice(prefix.length).split('/')[0]!;
      const child = { uri: file.uri.split('/', childParts).join('/'), name };
      children.set(
        name,
        child.uri === file.uri
          ? { ...child, mimeType: guessType(path, files.get(path)!), size: file.size }
          : { ...child, mimeType: FOLDER_TYPE },
      );
    }
    return children.size > 0 ? [...children.values()] : undefined;
  }

  private locate(uri: string): { skill: Skill; path: string } | undefined {
    const parsed = parseSkillUri(uri);
    const skill = parsed && this.skills.get(parsed.name);
    return skill && this.grant.allowsSkill(skill) ? { skill, path: parsed.path } : undefined;
  }
}

/** Splits `skill://<name>/<path>`. The path is only ever a key of a map, so `..` finds nothing. */
function parseSkillUri(uri: string): { name: string; path: string } | undefined {
  const [, name, path = ''] = /^skill:\/\/([^/?#]+)(?:\/([^?#]*))?(?:#|$)/.exec(uri) ?? [];
  try {
    return name === undefined ? undefined : { name, path: decodeURIComponent(path) };
  } catch {
    return undefined;
  }
}

function guessType(path: string, bytes: Buffer): string {
  const type = lookup(path);
  if (!isUtf8(bytes)) return type || 'application/octet-stream';
  // The file is text, so ignore a media type: `.ts` is also the extension of a video format.
  return type && !/^(audio|video)\//.test(type) ? type : 'text/plain';
}
