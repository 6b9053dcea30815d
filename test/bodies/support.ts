import { createHash } from 'node:crypto';
import multipart from '@fastify/multipart';
import { Injectable } from '@nestjs/common';
import * as multer from '@nestjs/platform-express';
import { McpAuthorizer } from 'nestjs-mcp-controllers';
import { nestMajor } from '../support/adapters.js';
import { errorOf } from '../support/app.js';

/** Nest's upload interceptors for an adapter. Fastify has them from Nest 12 on. */
export function interceptorsOf({ name }: { name: string }): typeof multer | undefined {
  if (name === 'express') return multer;
  if (name === 'node') return require('@nestjs/platform-node');
  return nestMajor >= 12 ? require('@nestjs/platform-fastify/multipart') : undefined;
}

export const registerMultipart = (app: any, options = {}) =>
  app.register(multipart, { limits: { fileSize: 2 ** 23 }, ...options });

export const hashOf = (bytes: Uint8Array | string) =>
  createHash('sha256').update(bytes).digest('hex');

/** What a handler got of a file. */
export const seen = (file: any) =>
  file && {
    field: file.fieldname,
    name: file.originalname,
    type: file.mimetype,
    hash: hashOf(file.buffer),
  };

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

/** Every byte value, in no short cycle. */
export const bytesOf = (length: number) =>
  createHash('shake256', { outputLength: length }).update('bytes').digest();

export function formOf(...entries: [string, string | File][]) {
  const form = new FormData();
  for (const [name, value] of entries) form.append(name, value);
  return form;
}

/** Admits whoever names themselves in `X-User`. */
@Injectable()
export class ByName extends McpAuthorizer {
  authorize({ request }: any) {
    return { subject: request.headers['x-user'] ?? 'ada' };
  }
}

/** Calls a tool with a file that has no content, and gives what it answers for that file. */
export async function askForUpload(client: any, name: string, args: object) {
  const { code, details } = errorOf(await client.callTool({ name, arguments: args }));
  expect(code).toBe('upload_required');
  return details.uploads[0] as { name: string; url: string; upload: string };
}

export const put = (url: string, body: any, init = {}) =>
  fetch(url, { method: 'PUT', body, duplex: 'half', ...init } as RequestInit);
