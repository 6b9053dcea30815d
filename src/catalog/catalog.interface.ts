import type { Prompt as PromptListing, Tool as ToolListing } from '@modelcontextprotocol/server';
import type { InjectionToken } from '@nestjs/common';
import type { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import type { Signature, SourceTypesLookup } from '../arguments/signature.interface.js';
import type { BootProblem } from '../common/configuration.error.js';
import type { Handler } from '../dispatch/dispatch.js';
import type {
  EntryKind,
  McpEntryOptions,
  McpPromptOptions,
  McpResourceOptions,
} from '../interfaces/entry-options.interface.js';
import type {
  McpEntry,
  McpPromptEntry,
  McpResourceEntry,
  McpSkillEntry,
  McpToolEntry,
} from '../interfaces/entry.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import type { ProviderRecord } from '../nest/container.js';
import type { Route } from '../nest/routes.js';
import type { Settings } from '../options/settings.js';
import type { QueryParser } from '../platforms/query-parser.js';
import type { RouteTable } from '../routing/route-table.js';
import type { Target } from '../routing/target.js';
import type { Masking } from '../secrets/masking.js';
import type { UriTemplate } from './uri-template.js';

/**
 * The parts of an app that the catalog reads. They are available without instantiating providers.
 */
export interface AppView {
  readonly modules: ModulesContainer;
  readonly config: ApplicationConfig;
  readonly routes: RouteTable;
  readonly queryParser: QueryParser;
  readonly flatForms?: boolean;
  /** From the `types` option of the server whose entries are being built. */
  readonly findSourceTypes?: SourceTypesLookup | undefined;
  /** The paths to which the app's modules have bound middleware. Known only in a running app. */
  readonly middlewarePaths?: readonly string[];
}

export type Owner =
  | { readonly kind: 'controller' }
  | { readonly kind: 'provider'; readonly provider: ProviderRecord }
  | { readonly kind: 'definition'; readonly inject: readonly InjectionToken[] };

/** A method or definition that a server has selected, and the route that reaches it. */
export interface Located<Options = McpEntryOptions> {
  readonly kind: EntryKind;
  /** For messages: `Class.method`, or `defineTool("name")`. */
  readonly label: string;
  readonly options: Options;
  readonly owner: Owner;
  readonly target: Target;
  readonly standalone: boolean;
  /** For a resource or prompt: whether middleware is bound to its path, and not to the whole app. */
  readonly hasOwnMiddleware: boolean;
}

/** A tool, resource or prompt of a catalog. */
export interface Entry<Info extends McpEntry = McpEntry, Options = McpEntryOptions> extends Omit<
  Located<Options>,
  'standalone'
> {
  /** What authorizers and the registry see of it. */
  readonly info: Info;
  readonly handler: Handler;
  readonly signature: Pick<Signature, 'bind'>;
  /** Its index among the catalog's entries of the same kind. */
  position: number;
  readonly usesContext: boolean;
  readonly masking: Masking;
  /** The lower-case names of response headers to pass on, in addition to the default ones. */
  readonly responseHeaders: ReadonlySet<string>;
  /** Entries of other kinds that expose the same method. Hiding one hides them all. */
  readonly twins: Entry[];
}

export interface Tool extends Entry<McpToolEntry, McpToolOptions> {
  readonly signature: Signature;
  readonly listing: ToolListing;
}

export interface Resource extends Entry<McpResourceEntry, McpResourceOptions> {
  readonly template: UriTemplate | undefined;
}

export interface Prompt extends Entry<McpPromptEntry, McpPromptOptions> {
  readonly signature: Signature;
  readonly listing: PromptListing;
}

/** A skill as `skills/list` gives it. */
export type SkillListing = {
  uri: string;
  frontmatter: { name: string; description: string; [key: string]: unknown };
  resources: { uri: string; digest: string; size: number }[];
};

/** A folder of instructions for agents, as it was at boot. No handler serves it. */
export interface Skill {
  /** What authorizers and the registry see of it. */
  readonly info: McpSkillEntry;
  /** Among the catalog's skills. */
  readonly position: number;
  readonly folder: string;
  readonly listing: SkillListing;
  /** By their paths in the folder, with `/` between the parts. */
  readonly files: ReadonlyMap<string, Buffer>;
}

/** Reads a server's skills, and adds what is wrong with them to `problems`. */
export type SkillReader = (
  settings: Settings,
  resources: readonly Resource[],
  problems: BootProblem[],
) => Promise<ReadonlyMap<string, Skill>>;

/** A route that `routeTools()` selected, and that cannot be a tool. */
export interface SkippedRoute {
  readonly route: Route;
  readonly reason: string;
}

/** Something that works, but perhaps not as it was meant to. */
export interface BootWarning {
  /** Warnings of one kind share a line in the log. */
  readonly kind: string;
  /** The cause and how to fix it. */
  readonly text: string;
  /** Absent for a warning about the server as a whole. */
  readonly entry?: Entry;
}

/** One server's entries, by name and in name order. */
export interface Catalog {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly resources: ReadonlyMap<string, Resource>;
  readonly prompts: ReadonlyMap<string, Prompt>;
  readonly skills: ReadonlyMap<string, Skill>;
  /** The tools, resources and prompts. */
  readonly entries: readonly Entry[];
  /** What authorizers and the registry see. */
  readonly infos: {
    readonly tools: readonly McpToolEntry[];
    readonly resources: readonly McpResourceEntry[];
    readonly prompts: readonly McpPromptEntry[];
    readonly skills: readonly McpSkillEntry[];
  };
  /** The tools that `readOnly` left out. */
  readonly withheld: ReadonlyMap<string, Tool>;
  /** The names of the built-in tools, each with the option that adds it. */
  readonly builtIns: ReadonlyMap<string, string>;
  readonly skipped: readonly SkippedRoute[];
  readonly warnings: readonly BootWarning[];
}

/** A catalog before its warnings are added. */
export type CheckedCatalog = Omit<Catalog, 'warnings'>;

/** A feature's own checks of the options that belong to it. */
export type FeatureCheck = (
  catalog: CheckedCatalog,
  settings: Settings,
) => { problems?: BootProblem[]; warnings?: BootWarning[] };
