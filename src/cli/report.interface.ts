import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import type { CommandError } from './command.js';

/** The format of `--json` output and of the probe's messages. The snapshot has its own version. */
export const FORMAT_VERSION = 1;

export const KINDS = ['tools', 'resources', 'prompts'] as const;
export type Kind = (typeof KINDS)[number];

/** The other options that change what agents get, where they are set. A function shows as `(function)`. */
export type ExposureOptions = Readonly<Record<string, unknown>>;

/** What a snapshot keeps of a tool, a resource or a prompt. */
export interface Exposure {
  readonly title?: string;
  readonly description?: string;
  /** Such as `PATCH /projects/:id`. A standalone entry has none. */
  readonly route?: string;
  /** In the order in which they run, global ones included. */
  readonly guards: readonly string[];
  /** What guards may read, such as `roles=["admin"]`. */
  readonly metadata: readonly string[];
  readonly scopes: readonly string[];
  readonly tags: readonly string[];
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly readOnlyHint?: boolean;
  readonly destructiveHint?: boolean;
  readonly idempotentHint?: boolean;
  readonly openWorldHint?: boolean;
  readonly confirm?: boolean;
  readonly omit?: readonly string[];
  /** The names only, because a value may be a secret. */
  readonly fixed?: readonly string[];
  readonly options?: ExposureOptions;
  readonly inputSchema?: McpJsonSchema;
  readonly outputSchema?: McpJsonSchema;
  readonly uri?: string;
  readonly uriTemplate?: string;
  readonly mimeType?: string;
}

export interface EntryReport extends Exposure {
  readonly name: string;
  /** `Class.method`, or how the definition was made. */
  readonly handler: string;
  /** `app-wide` for a handler that no controller holds. */
  readonly middleware: 'controller' | 'app-wide';
}

export interface ToolReport extends EntryReport {
  readonly schemaBytes: number;
  /** It writes, and no guard that may authenticate covers it. */
  readonly unguarded: boolean;
  readonly warnings: readonly string[];
}

/** What a snapshot keeps of a skill. Its texts are left to the diff of its own files. */
export interface SkillExposure {
  /** Its description, its `metadata`, which an authorizer may read, and all else. */
  readonly frontMatter: Readonly<Record<string, unknown>>;
  /** Their paths in the skill's folder. */
  readonly files: readonly string[];
}

export interface SkillReport extends SkillExposure {
  readonly name: string;
  /** From the working directory. */
  readonly folder: string;
  readonly bytes: number;
}

/** What only a person can decide. The lists hold the names of tools. */
export interface Review {
  readonly undescribed: readonly string[];
  readonly readLikePosts: readonly string[];
  /** They look as if they log in, or hand out tokens. */
  readonly credentials: readonly string[];
  /** GETs that look as if they change data. */
  readonly actingGets: readonly string[];
  /** They look like backups, exports of settings or invitations, whose secrets are not redacted. */
  readonly sensitive: readonly string[];
  /** The length of the JSON of all tools, as `tools/list` would send it. */
  readonly listCharacters: number;
  readonly largest: readonly { readonly name: string; readonly characters: number }[];
  /** With `search`, a host is not sent that list. */
  readonly isSearched: boolean;
}

export interface ServerReport {
  readonly id: string;
  /** `null` when preview mode cannot know it. */
  readonly path: string | null;
  /** `null` for a server that is open to everyone. */
  readonly authorizer: string | null;
  /** The guards that also decide what a caller is shown, if any. */
  readonly visibilityGuards?: readonly string[];
  /** `null` when preview mode cannot know them. */
  readonly options: ExposureOptions | null;
  readonly tools: readonly ToolReport[];
  readonly resources: readonly EntryReport[];
  readonly prompts: readonly EntryReport[];
  readonly skills: readonly SkillReport[];
  readonly review: Review;
  readonly warnings: readonly string[];
}

export interface RouteReport extends Pick<EntryReport, 'handler' | 'guards' | 'metadata'> {
  readonly route: string;
  /** Why it could not be a tool; `null` when it could. */
  readonly obstacle: string | null;
  /** About the schema that it would have. */
  readonly warnings: readonly string[];
}

export interface Report {
  readonly formatVersion: number;
  /** A root module in preview mode, a factory's app in preview mode, or a running app. */
  readonly source: 'module' | 'preview' | 'app';
  /** What this source cannot tell. */
  readonly notes: readonly string[];
  readonly servers: readonly ServerReport[];
  /** With `--all`. */
  readonly otherRoutes?: readonly RouteReport[];
  /** For `scaffold`: the TypeScript file. */
  readonly scaffold?: string;
}

export type ProbeFailure = Pick<CommandError, 'message' | 'exitCode'>;

/** What the probe sends. It has a key of its own, since an app may call `process.send()` too. */
export interface ProbeMessage {
  readonly nestjsMcp: { readonly report: Report } | { readonly error: ProbeFailure };
}
