import { pathToFileURL } from 'node:url';
import type { INestApplication, INestApplicationContext, Type } from '@nestjs/common';
import { NestFactory, type AbstractHttpAdapter } from '@nestjs/core';
import { observeError } from '../../dispatch/observe.js';
import { readAppInternals } from '../../nest/container.js';
import { createPlatform } from '../../platforms/create-platform.js';
import type { Platform } from '../../platforms/platform.interface.js';
import { suggestRootModule } from '../bundles.js';
import { CommandError, type Command } from '../command.js';
import type { Report } from '../report.interface.js';
import { findExport } from './find-export.js';

export interface LoadedApp {
  readonly source: Report['source'];
  readonly app: INestApplicationContext;
  /** Unknown for a root module: only main.ts names the adapter. */
  readonly platform?: Platform | undefined;
}

/**
 * Imports a file, but stops it where it would start the app, as main.js does: that would connect to
 * its database and take its port. Nest makes no app until `allowStart()` is called.
 */
async function importWithoutStarting(file: string) {
  const started = new Promise<never>((_resolve, reject) => {
    const refuse = (): Promise<never> => {
      reject(
        new CommandError(`${file} starts the app when it is loaded. ${suggestRootModule(file)}`),
      );
      // A rejection would reach the app's own error handler, which may end the process.
      return new Promise(() => {});
    };
    Object.assign(NestFactory, { create: refuse, createMicroservice: refuse });
  });
  const exports: Record<string, unknown> = await Promise.race([
    started,
    import(pathToFileURL(file).href),
  ]);
  // Deleting our own properties exposes the class's methods again.
  const allowStart = (): void => {
    for (const name of ['create', 'createMicroservice']) Reflect.deleteProperty(NestFactory, name);
  };
  return { exports, allowStart };
}

export async function loadApp(command: Command): Promise<LoadedApp> {
  const { exports, allowStart } = await importWithoutStarting(command.file);
  const root = findExport(exports, command);

  if ('module' in root) {
    const options = { preview: true, abortOnError: false, logger: false } as const;
    const app = await NestFactory.createApplicationContext(root.module as Type, options);
    return { source: 'module', app };
  }

  allowStart();
  const app = (await root.factory()) as INestApplication;
  if (typeof app?.getHttpAdapter !== 'function') {
    throw new CommandError(
      `The factory of ${command.file} gave no HTTP application. Return the app from NestFactory.create(), and do not call listen().`,
    );
  }
  const { isPreview } = readAppInternals(app);
  if (!isPreview) await app.init();
  return {
    source: isPreview ? 'preview' : 'app',
    app,
    platform: createPlatform(app.getHttpAdapter() as AbstractHttpAdapter, observeError),
  };
}
