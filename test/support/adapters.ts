import * as common from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';

export const nestMajor =
  'StandardSchemaValidationPipe' in common ? 12 : 'ParseDatePipe' in common ? 11 : 10;

export const express = { name: 'express', create: () => new ExpressAdapter() };
export const fastify = { name: 'fastify', create: () => new FastifyAdapter() };
const node = { name: 'node', create: () => new (require('@nestjs/platform-node').NodeAdapter)() };

/** Every adapter that exists on the Nest major under test, for `describe.each`. */
export const adapters = nestMajor === 12 ? [express, fastify, node] : [express, fastify];

/** It has another path grammar, a nested query parser, and `{}` as the body of any request. */
export const isExpress4 = ({ name }: { name: string }) => name === 'express' && nestMajor === 10;
