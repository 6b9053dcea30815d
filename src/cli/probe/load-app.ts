import { pathToFileURL } from 'node:url';
import type { INestApplication, INestApplicationContext, Type } from '@nestjs/common';
import { NestFactory, type AbstractHttpAdapter } from '@nestjs/core';
import { observeError } from '../../dispatch/observe.js';
import { internalsOf } from '../../nest/container.js';
import { platformOf } from '../../platforms/platform-of.js';
import type { Platform } from '../../platforms/platform.interface.js';
import { CommandError, type Command } from '../command.js';
import type { Report } from '../report.interface.js';
import { findExport } from './find-export.js';

export interface LoadedApp {
  readonly source: Report['source'];
  readonly app: INestApplicationContext;
  /** Unknown for a root module: only main.ts names the adapter. */
  readonly platform?: Platform | undefined;
}

export async function loadApp(command: Command): Promise<LoadedApp> {
  const root = findExport(await import(pathToFileURL(command.file).href), command);

  if ('module' in root) {
    const options = { preview: true, abortOnError: false, logger: false } as const;
    const app = await NestFactory.createApplicationContext(root.module as Type, options);
    return { source: 'module', app };
  }

  const app = (await root.factory()) as INestApplication;
  if (typeof app?.getHttpAdapter !== 'function') {
    throw new CommandError(
      `The factory of ${command.file} gave no HTTP application. Return the app from NestFactory.create(), and do not call listen().`,
    );
  }
  const { isPreview } = internalsOf(app);
  if (!isPreview) await app.init();
  return {
    source: isPreview ? 'preview' : 'app',
    app,
    platform: platformOf(app.getHttpAdapter() as AbstractHttpAdapter, observeError),
  };
}
