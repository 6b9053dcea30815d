/* oxlint-disable no-restricted-properties -- The metadata keys here are our own. */
import type { Type } from '@nestjs/common';
import type { EntryKind } from '../interfaces/entry-options.interface.js';
import type { OptionsByKind } from '../options/entry-rules.js';

/** One use of `@McpTool()`, `@McpResource()` or `@McpPrompt()`. */
export interface Declaration {
  readonly kind: EntryKind;
  readonly methodName: string;
  readonly options: OptionsByKind[EntryKind];
}

const DECLARATIONS = 'nestjs-mcp-controllers:selections';

// Stored on the prototype, not on the method, because a later decorator may replace the method.
export function declareEntry(kind: EntryKind, options: Declaration['options']): MethodDecorator {
  return (prototype, methodName) => {
    if (typeof prototype === 'function' || typeof methodName !== 'string') {
      const owner = typeof prototype === 'function' ? prototype : prototype.constructor;
      throw new TypeError(
        `Cannot expose ${owner.name}.${String(methodName)} as an MCP ${kind}: Nest calls only instance methods with a plain name. Make it one.`,
      );
    }
    const own: Declaration[] | undefined = Reflect.getOwnMetadata(DECLARATIONS, prototype);
    if (own) own.push({ kind, methodName, options });
    else Reflect.defineMetadata(DECLARATIONS, [{ kind, methodName, options }], prototype);
  };
}

/**
 * Lists a class's decorated methods, inherited ones included. An override needs its own decorator.
 */
export function readDeclarations(type: Type): Declaration[] {
  const declarations: Declaration[] = [];
  const subclasses: object[] = [];
  for (let level = type.prototype; level; level = Object.getPrototypeOf(level)) {
    const own: Declaration[] = Reflect.getOwnMetadata(DECLARATIONS, level) ?? [];
    declarations.push(
      ...own.filter(({ methodName }) => !subclasses.some((sub) => Object.hasOwn(sub, methodName))),
    );
    subclasses.push(level);
  }
  return declarations;
}
