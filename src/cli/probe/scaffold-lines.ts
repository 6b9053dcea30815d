import type { Type } from '@nestjs/common';
import type { Tool } from '../../catalog/catalog.interface.js';
import { verbAndPath } from '../../catalog/rules/route-defaults.js';
import { classChain, getClassName } from '../../common/classes.js';
import { escapeRegExp } from '../../common/text.js';
import { readDeclarations } from '../../decorators/declaration.js';
import type { ClassSource } from './find-source.js';
import { handlesCredentials, isReadLikePost, isUndescribed } from './review.js';
import { comment, literal } from './source-text.js';

/** What the lines of one controller share. */
export interface Group {
  /** The controller's name in the scaffold. */
  readonly local: string;
  readonly source: ClassSource | undefined;
  /** Whether to comment out undescribed routes. False if most are, as little would be left. */
  readonly needsDescription: boolean;
}

/**
 * Whether a method is in the class's source. The compiler does not know one that `@Crud()` adds.
 */
function isWritten(type: Type, methodName: string): boolean {
  const member = new RegExp(`(?<![\\w$.])${escapeRegExp(methodName)}['"]?\\s*\\(`);
  return classChain(type).some((one) => member.test(Function.prototype.toString.call(one)));
}

/**
 * Writes one method's `routeTool()` and review notes. `mounts` has a tool for each of its paths.
 */
export function writeScaffoldLines(mounts: readonly Tool[], group: Group): string[] {
  const tool = mounts[0]!;
  const { type, methodName } = tool.target.route;
  const isDecorated = readDeclarations(type).some(
    (one) => one.kind === 'tool' && one.methodName === methodName,
  );
  const obstacles = [
    handlesCredentials(tool) &&
      'it may log in or hand out credentials, which an agent must not get.',
    isReadLikePost(tool) &&
      'it looks like a read. If it changes nothing, add `readOnlyHint: true`.',
    !group.source && `its file does not export ${getClassName(type)}.`,
  ].filter((obstacle) => obstacle !== false);
  const isOut = obstacles.length > 0 || (group.needsDescription && isUndescribed(tool));

  const isPublic = isWritten(type, methodName) && !group.source?.nonPublic.has(methodName);
  const method = literal(methodName) + (isPublic ? '' : ' as never');
  // One name cannot serve a controller that is mounted in several places.
  const name = mounts.length === 1 ? `name: ${literal(tool.info.name)}, ` : '';
  const options = isDecorated ? '' : `, { ${name}description: ${literal(tool.info.description!)} }`;
  const remarks = [
    `${verbAndPath(tool.target.route)}.`,
    isDecorated && 'Its options are in @McpTool().',
    isUndescribed(tool) && 'Review: say what it is for.',
  ];
  return [
    comment(remarks.filter(Boolean).join(' ')),
    ...obstacles.map((obstacle) => comment(`Review: ${obstacle}`)),
    `${isOut ? '// ' : ''}routeTool(${group.local}, ${method}${options}),`,
  ];
}
