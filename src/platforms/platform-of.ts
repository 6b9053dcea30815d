import type { AbstractHttpAdapter } from '@nestjs/core';
import type { RouterObserver } from '../nest/patches.js';
import { ExpressPlatform } from './express.platform.js';
import { FastifyPlatform } from './fastify.platform.js';
import { NodePlatform } from './node.platform.js';
import type { Platform } from './platform.interface.js';

/** `undefined` for an adapter that we do not know. */
export function platformOf(
  adapter: AbstractHttpAdapter,
  observeError: RouterObserver['error'],
): Platform | undefined {
  const type = adapter.getType();
  if (type === 'express') return new ExpressPlatform(adapter);
  if (type === 'fastify') return new FastifyPlatform(adapter, observeError);
  return type === 'node' ? new NodePlatform(adapter) : undefined;
}
