import { maxHeaderSize } from 'node:http';
import { Failure } from '../common/failure.js';
import type { Route } from '../nest/routes.js';
import { PathTemplate } from './path-template.js';
import type { RouteTable } from './route-table.js';

/** A call's arguments, split into the parts of an HTTP request. */
export interface BoundArguments {
  /** Path parameters, not yet percent-encoded. A wildcard's value may contain slashes. */
  readonly params: Readonly<Record<string, string>>;
  /** The encoded query string, without the `?`. */
  readonly query: string;
  /** `undefined` when the request has no body. */
  readonly body: unknown;
  /** Headers by lower-case name. They override the caller's, which only a `fixed` header can do. */
  readonly headers: Readonly<Record<string, string>>;
  /** How many files the handler must get. With fewer, it is not run. */
  readonly fileCount?: number | undefined;
  /** Notes for the agent if the call succeeds, such as that an argument had no effect. */
  readonly notices?: readonly string[] | undefined;
}

const UNSAFE_SEGMENT = /(?:^|\/)\.{0,2}(?:\/|$)/;
// With the `u` flag this matches only a surrogate that has no partner.
const BROKEN_UNICODE = /[\ud800-\udfff]/u;

/**
 * The route that a tool, resource or prompt runs through. It builds URLs that reach only that
 * route.
 */
export class Target {
  readonly method: string;
  readonly template: PathTemplate;
  /** Whether the router might split the path into parameters differently, as with `/:a-:b`. */
  readonly ambiguous: boolean;
  private isShadowed: ((path: string) => boolean) | undefined;

  constructor(
    readonly route: Route,
    private readonly table: RouteTable,
  ) {
    this.method = route.method === 'ALL' ? 'POST' : route.method;
    this.template = new PathTemplate(route.path);
    this.ambiguous =
      this.template.parameters.length > 1 &&
      (this.template.parameters.some(({ optional, wildcard }) => optional || wildcard) ||
        /:[^/]*:/.test(route.path));
  }

  /** Whether another route, or an MCP endpoint, would take this path first. */
  shadows(path: string): boolean {
    return (this.isShadowed ??= this.table.createShadowTest(this.route, this.method))(path);
  }

  /** Builds the URL. Throws a `Failure` for a value, such as `..`, that would change its route. */
  urlFor(params: Readonly<Record<string, string>>, query: string): string {
    const problems: string[] = [];
    for (const { name, wildcard, optional } of this.template.parameters) {
      const value = Object.hasOwn(params, name) ? params[name] : undefined;
      if (value === undefined) {
        if (!optional) problems.push(`"${name}" is required.`);
      } else if (UNSAFE_SEGMENT.test(wildcard ? value : value.replaceAll('/', '_'))) {
        const subject = wildcard ? `No segment of "${name}" may` : `"${name}" must not`;
        problems.push(`${subject} be empty, "." or "..".`);
      } else if (BROKEN_UNICODE.test(value)) {
        problems.push(`"${name}" is not well-formed Unicode.`);
      }
    }
    if (problems.length > 0) throw Failure.invalidArguments(problems);

    const path = this.template.fill(params);
    // An in-process request bypasses Node's HTTP parser, so enforce its size limit here.
    if (path.length + query.length > maxHeaderSize) {
      throw Failure.invalidArguments([
        `They make a URL of more than ${maxHeaderSize} bytes. Send less.`,
      ]);
    }
    if (this.shadows(path)) throw this.misrouted();
    return query ? `${path}?${query}` : path;
  }

  misrouted(): Failure {
    const names = this.template.parameters.map(({ name }) => `"${name}"`).join(' or ');
    return Failure.invalidArguments([
      names
        ? `This value of ${names} makes a URL that the app reads as another request. Nothing was run.`
        : 'Another route of the app takes this URL first. Nothing was run.',
    ]);
  }
}
