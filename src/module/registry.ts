import type { ServerEvent } from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import type {
  McpPromptEntry,
  McpResourceEntry,
  McpSkillEntry,
  McpToolEntry,
} from '../interfaces/entry.interface.js';
import { toRegExp } from '../routing/path-shape.js';
import type { ServerHost } from './server-host.js';

/** Picks one of several servers. */
export interface McpServerChoice {
  /** The server's `id`. @default 'default' */
  server?: string;
}

/** Reads the frozen catalog and tells clients of changes. Use it once the app is initialised. */
export class McpRegistry {
  /** @internal */
  constructor(private readonly host: ServerHost) {}

  getTools(choice?: McpServerChoice): readonly McpToolEntry[] {
    return this.host.find(choice?.server)?.server.catalog.infos.tools ?? [];
  }

  getResources(choice?: McpServerChoice): readonly McpResourceEntry[] {
    return this.host.find(choice?.server)?.server.catalog.infos.resources ?? [];
  }

  getPrompts(choice?: McpServerChoice): readonly McpPromptEntry[] {
    return this.host.find(choice?.server)?.server.catalog.infos.prompts ?? [];
  }

  getSkills(choice?: McpServerChoice): readonly McpSkillEntry[] {
    return this.host.find(choice?.server)?.server.catalog.infos.skills ?? [];
  }

  /**
   * Finds the tool for a route, and its endpoint: `publicUrl`, or else `path`. Pass the route's
   * full path, with prefix and version, either as declared (`/projects/:id`) or as requested
   * (`/projects/7`).
   */
  toolForRoute(
    method: string,
    path: string,
    choice?: McpServerChoice,
  ): { name: string; endpoint: string } | undefined {
    const server = this.host.find(choice?.server)?.server;
    if (!server) return undefined;
    const bare = `/${path.replace(/^\/|\/$/g, '')}`;
    const requested = `/${path.replace(/[?#].*/s, '').replace(/^\/|\/$/g, '')}`;
    const tools = [...server.catalog.tools.values()].filter(
      ({ info }) => info.method === method.toUpperCase(),
    );
    const tool =
      tools.find(({ info }) => info.path === bare) ?? tools.find((one) => serves(one, requested));
    return (
      tool && { name: tool.info.name, endpoint: server.settings.publicUrl ?? server.settings.path }
    );
  }

  /** Tells clients to list the tools again, as after a change to what the authorizer allows. */
  notifyToolsChanged(choice?: McpServerChoice): void {
    this.notify({ kind: 'tools_list_changed' }, choice);
  }

  notifyResourcesChanged(choice?: McpServerChoice): void {
    this.notify({ kind: 'resources_list_changed' }, choice);
  }

  notifyPromptsChanged(choice?: McpServerChoice): void {
    this.notify({ kind: 'prompts_list_changed' }, choice);
  }

  /** Tells the clients that subscribed to this URI to read it again. */
  notifyResourceUpdated(uri: string, choice?: McpServerChoice): void {
    this.notify({ kind: 'resource_updated', uri }, choice);
  }

  private notify(event: ServerEvent, choice: McpServerChoice | undefined): void {
    this.host.find(choice?.server)?.server.changes.publish(event);
  }
}

function serves({ target }: Tool, path: string): boolean {
  return (
    target.template.shapes.some((shape) => toRegExp(shape, true).test(path)) &&
    !target.shadows(path)
  );
}
