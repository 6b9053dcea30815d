import { RequestMethod, VersioningType, type Type } from '@nestjs/common';
import * as keys from '@nestjs/common/constants.js';
import type { VersionValue } from '@nestjs/common/interfaces/version-options.interface.js';
import { MetadataScanner, type ApplicationConfig, type ModulesContainer } from '@nestjs/core';
import type { RoutePathMetadata } from '@nestjs/core/router/interfaces/route-path-metadata.interface.js';
import { RoutePathFactory } from '@nestjs/core/router/route-path-factory.js';

/** One of the app's routes, at one of its paths. */
export interface Route {
  readonly type: Type;
  readonly methodName: string;
  /** The function that Nest mounted. */
  readonly handler: object;
  /** `ALL` for `@All()`. */
  readonly method: string;
  /** The full path, with the global prefix and the version. */
  readonly path: string;
  /** The path without the global prefix and the version. */
  readonly ownPath: string;
  /** Set only when the version is not part of the path, as with header versioning. */
  readonly version: VersionValue | undefined;
  /** Whether it matches only under a further condition, such as `@Controller({ host })`. */
  readonly conditional: boolean;
}

const FASTIFY_CONSTRAINTS = '__fastify_route_constraints__';
const withSlash = (path: string): string => (/^\{?\//.test(path) ? path : `/${path}`);
const readPaths = (owner: object): string[] =>
  [Reflect.getMetadata(keys.PATH_METADATA, owner) ?? []].flat().map(withSlash);

/** Lists the routes of each controller, in the order in which Nest mounts them. */
export function scanRoutes(modules: ModulesContainer, config: ApplicationConfig): Route[][] {
  return [...modules.values()].flatMap(({ metatype: module, controllers }) => {
    const modulePath =
      Reflect.getMetadata(keys.MODULE_PATH + modules.applicationId, module) ??
      Reflect.getMetadata(keys.MODULE_PATH, module);
    return [...controllers.values()].map(({ metatype, instance }) =>
      scanController(metatype as Type, instance ?? metatype!.prototype, modulePath, config),
    );
  });
}

function scanController(
  type: Type,
  instance: object,
  modulePath: string | undefined,
  config: ApplicationConfig,
): Route[] {
  const versioning = config.getVersioning();
  const isVersionInPath = !versioning || versioning.type === VersioningType.URI;
  const controllerVersion =
    versioning && (Reflect.getMetadata(keys.VERSION_METADATA, type) ?? versioning.defaultVersion);
  const hasHost = Boolean(Reflect.getMetadata(keys.HOST_METADATA, type));
  const methodNames = new MetadataScanner().getAllMethodNames(type.prototype);

  return readPaths(type).flatMap((ctrlPath) =>
    methodNames.flatMap((methodName) => {
      const declared = type.prototype[methodName];
      const method: RequestMethod = Reflect.getMetadata(keys.METHOD_METADATA, declared);
      const methodVersion = Reflect.getMetadata(keys.VERSION_METADATA, declared);
      return readPaths(declared).flatMap((methodPath) => {
        const metadata = { modulePath, ctrlPath, methodPath, controllerVersion, methodVersion };
        return createPaths(config, metadata, method).map((path) => ({
          type,
          methodName,
          handler: Reflect.get(instance, methodName),
          method: RequestMethod[method],
          path,
          ownPath: [modulePath, ctrlPath, methodPath].join('/'),
          version: isVersionInPath ? undefined : methodVersion || controllerVersion,
          conditional: hasHost || Reflect.hasMetadata(FASTIFY_CONSTRAINTS, declared),
        }));
      });
    }),
  );
}

/** Adds the global prefix and default version to a path, so that app-wide middleware covers it. */
export function appWidePath(config: ApplicationConfig, methodPath: string): string {
  const versioning = config.getVersioning();
  const controllerVersion =
    versioning?.type === VersioningType.URI ? versioning.defaultVersion : undefined;
  return createPaths(config, { methodPath, controllerVersion }, RequestMethod.POST)[0]!;
}

function createPaths(
  config: ApplicationConfig,
  metadata: RoutePathMetadata,
  method: RequestMethod,
): string[] {
  const prefix = config.getGlobalPrefix();
  const app = {
    globalPrefix: prefix && withSlash(prefix),
    versioningOptions: config.getVersioning(),
  };
  return new RoutePathFactory(config).create(Object.assign(app, metadata), method);
}

/** Whether the app asked Nest 12 to mount its more specific routes first. */
export const mountsBySpecificity = (config: ApplicationConfig): boolean =>
  config.getRouteResolutionStrategy?.() === 'specificity';
