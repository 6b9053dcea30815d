import type { Type } from '@nestjs/common';
import { RouterModule, type ModulesContainer } from '@nestjs/core';
import type { Module } from '@nestjs/core/injector/module.js';

/** The controllers of a module itself; `undefined` for a class that is no module of the app. */
export function controllersIn(modules: ModulesContainer, type: unknown): Type[] | undefined {
  const own = [...modules.values()].filter(({ metatype }) => metatype === type);
  return own.length === 0 ? undefined : controllersOf(own);
}

export function controllersOf(modules: Iterable<Module>): Type[] {
  return [...modules].flatMap(({ controllers }) =>
    [...controllers.values()].map(({ metatype }) => metatype as Type),
  );
}

/** Gives modules their `RouterModule` paths, which preview mode leaves out. */
export function applyRouterModules(modules: ModulesContainer): void {
  for (const { metatype, providers } of modules.values()) {
    if (metatype !== RouterModule) continue;
    const routes = [...providers.values()].find(({ token }) => String(token) === 'Symbol(ROUTES)');
    // Its constructor records the paths.
    if (routes) new RouterModule(modules, routes.instance as never);
  }
}
