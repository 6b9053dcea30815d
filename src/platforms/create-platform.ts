import type { AbstractHttpAdapter } from '@nestjs/core';
import type { RouterObserver } from '../nest/patches.js';
import { ExpressPlatform } from './express.platform.js';
import { FastifyPlatform } from './fastify.platform.js';
import { NodePlatform } from './node.platform.js';
import type { Platform } from './platform.interface.js';

/** Creates the `Platform` for an HTTP adapter, or returns `undefined` for an unknown adapter. */
export function createPlatform(
  adapter: AbstractHttpAdapter,
  observeError: RouterObserver['error'],
): Platform | undefined {
  const type = adapter.getType();
  if (type === 'express') return new ExpressPlatform(adapter);
  if (type === 'fastify') return new FastifyPlatform(adapter, observeError);
  return type === 'node' ? new NodePlatform(adapter) : undefined;
}
