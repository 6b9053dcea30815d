import type { ReflectableDecorator } from '@nestjs/core';
import type { McpJsonSchema } from './schema.interface.js';

/** A frozen description of a tool, a resource or a prompt. */
export interface McpEntry {
  readonly name: string;
  readonly kind: 'route' | 'standalone';
  readonly title?: string;
  readonly description?: string;
  readonly scopes: readonly string[];
  readonly tags: readonly string[];
  /** A route's HTTP method. */
  readonly method?: string;
  /** A route's path, with prefix and version. */
  readonly path?: string;
  /** Reads metadata from the method, then from its class. */
  getMetadata<Value>(decorator: ReflectableDecorator<never, Value>): Value | undefined;
  getMetadata<Value = unknown>(key: string | symbol | { KEY: string | symbol }): Value | undefined;
}

export interface McpToolEntry extends McpEntry {
  readonly readOnlyHint: boolean;
  readonly destructiveHint: boolean;
  readonly idempotentHint: boolean;
  readonly openWorldHint?: boolean;
  readonly inputSchema: McpJsonSchema;
  readonly outputSchema?: McpJsonSchema;
}

export interface McpResourceEntry extends McpEntry {
  readonly uri?: string;
  readonly uriTemplate?: string;
  readonly mimeType?: string;
}

/** What the catalog tells about a skill, from the front matter of its `SKILL.md`. Frozen. */
export interface McpSkillEntry {
  readonly name: string;
  readonly description: string;
  /** Such as `skill://triage-issues/SKILL.md`. */
  readonly uri: string;
  readonly metadata: Readonly<Record<string, string>>;
}

export interface McpPromptEntry extends McpEntry {
  readonly arguments: readonly {
    readonly name: string;
    readonly description?: string;
    readonly required: boolean;
  }[];
}
