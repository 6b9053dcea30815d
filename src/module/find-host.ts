import type { INestApplicationContext } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { findProviders } from '../nest/container.js';
import type { ServerHost } from './server-host.js';
import { SERVER_HOST } from './tokens.js';

/** `undefined` for an app without McpModule, where `app.get()` would end the process. */
export function findHost(app: INestApplicationContext): ServerHost | undefined {
  const [host] = findProviders(app.get(ModulesContainer), (token) => token === SERVER_HOST);
  return host && app.get<ServerHost>(SERVER_HOST);
}
