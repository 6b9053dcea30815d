import { All, Controller, Get, VersioningType } from '@nestjs/common';
import { APP_GUARD, APP_INTERCEPTOR } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { McpTool } from 'nestjs-mcp-controllers';
import { map } from 'rxjs';
import { adapters } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { bearer, list, send, WELL_KNOWN } from './support.js';

const oauth = { authorizationServers: ['https://login.example.com'], scopes: ['read', 'write'] };
const authorizer = { authorize: () => false as const };
const FORWARDED = { 'x-forwarded-host': 'edge.example.com:8443', 'x-forwarded-proto': 'https' };

@Controller()
class NotesController {
  @Get('notes')
  @McpTool()
  notes() {
    return [];
  }
}

describe.each(adapters)('OAuth discovery on $name', (adapter) => {
  const start = (mcp = {}, spec = {}) =>
    startApp({
      adapter,
      controllers: [NotesController],
      mcp: { authorizer, oauth, ...mcp },
      ...spec,
    });

  describe('with a global prefix, guard and interceptor, CORS and a single-page-app fallback', () => {
    @Controller()
    class FallbackController {
      @All(adapter.name === 'fastify' ? '*' : '{*rest}')
      page() {
        return '<html></html>';
      }
    }
    let server: Awaited<ReturnType<typeof start>>;
    beforeAll(async () => {
      const wrap = { intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))) };
      server = await start(
        { title: 'Notes' },
        {
          controllers: [NotesController, FallbackController],
          providers: [
            { provide: APP_GUARD, useValue: { canActivate: () => false } },
            { provide: APP_INTERCEPTOR, useValue: wrap },
          ],
          setup(app) {
            app.enableCors({ origin: ['https://app.example.com'], credentials: true });
            app.setGlobalPrefix('api');
            app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
            app.use((request, response, next) =>
              /^\/(api|mcp)/.test(request.url) ? next() : response.end('<html></html>'),
            );
          },
        },
      );
    });

    it.each([`${WELL_KNOWN}/mcp`, WELL_KNOWN, `${WELL_KNOWN}/mcp/?fresh=1`])(
      'serves plain public JSON at %s',
      async (path) => {
        const headers = { origin: 'https://elsewhere.example' };
        const response = await send(server.origin + path, { headers });
        expect(response.status).toBe(200);
        expect(response.headers['access-control-allow-origin']).toBe('*');
        expect(response.json).toEqual({
          resource: server.url,
          resource_name: 'Notes',
          authorization_servers: ['https://login.example.com'],
          scopes_supported: ['read', 'write'],
          bearer_methods_supported: ['header'],
        });
      },
    );

    it('answers the preflight of any origin', async () => {
      const { status, headers } = await send(`${server.origin}${WELL_KNOWN}/mcp`, {
        method: 'OPTIONS',
        headers: {
          origin: 'https://elsewhere.example',
          'access-control-request-method': 'GET',
          'access-control-request-headers': 'mcp-protocol-version',
        },
      });
      expect(status).toBe(204);
      expect(headers).toMatchObject({
        'access-control-allow-origin': '*',
        'access-control-allow-headers': expect.stringMatching(/^(\*|mcp-protocol-version)$/),
      });
    });

    it('leaves other paths to the app', async () => {
      expect((await send(`${server.origin}${WELL_KNOWN}/other`)).text).toBe('<html></html>');
      expect((await send(`${server.origin}/api/v1/notes`)).status).toBe(403);
    });

    it.each(['POST', 'GET', 'DELETE'])('challenges a %s, even one with no body', async (method) => {
      const { status, headers } = await send(server.url, { method });
      expect(status).toBe(401);
      expect(headers['www-authenticate']).toBe(
        `Bearer resource_metadata="${server.origin}${WELL_KNOWN}/mcp", scope="read write"`,
      );
    });

    it('says invalid_token when one was sent', async () => {
      const { headers } = await list(server.url, bearer('stale'));
      expect(headers['www-authenticate']).toBe(
        `Bearer error="invalid_token", resource_metadata="${server.origin}${WELL_KNOWN}/mcp", scope="read write"`,
      );
    });
  });

  const trusting =
    adapter.name === 'fastify'
      ? { adapter: { create: () => new FastifyAdapter({ trustProxy: true }) } }
      : adapter.name === 'node'
        ? {
            adapter: {
              create: () =>
                new (require('@nestjs/platform-node').NodeAdapter)({ trustProxy: true }),
            },
          }
        : { setup: (app) => app.set('trust proxy', true) };
  const addresses = async ({ origin, url }, headers, path = '/mcp') => ({
    resource: (await send(origin + WELL_KNOWN + path, { headers })).json.resource,
    metadata: /resource_metadata="([^"]*)"/.exec(
      (await list(url, headers)).headers['www-authenticate']!,
    )![1],
  });

  it('uses publicUrl, whatever the scheme and the forwarding headers say', async () => {
    const server = await start({ publicUrl: 'https://api.example.com/v2/agents' }, trusting);
    const headers = { ...FORWARDED, 'x-forwarded-proto': 'http', host: 'internal:3000' };
    for (const path of ['/v2/agents', '/mcp', '']) {
      expect(await addresses(server, headers, path)).toEqual({
        resource: 'https://api.example.com/v2/agents',
        metadata: `https://api.example.com${WELL_KNOWN}/v2/agents`,
      });
    }
  });

  it('ignores forwarding headers unless the app trusts its proxy', async () => {
    expect(await addresses(await start(), { ...FORWARDED, host: 'internal:3000' })).toEqual({
      resource: 'http://internal:3000/mcp',
      metadata: `http://internal:3000${WELL_KNOWN}/mcp`,
    });
  });

  it('follows the forwarding headers of a trusted proxy, port included', async () => {
    const server = await start({}, trusting);
    for (const host of ['internal:3000', 'edge.example.com:3000']) {
      expect(await addresses(server, { ...FORWARDED, host })).toEqual({
        resource: 'https://edge.example.com:8443/mcp',
        metadata: `https://edge.example.com:8443${WELL_KNOWN}/mcp`,
      });
    }
  });

  it('reads a Host in capitals and an IPv6 one, and keeps one with quotes out', async () => {
    const server = await start();
    for (const [host, origin] of [
      ['API.example.com', 'http://api.example.com'],
      ['[::1]:3000', 'http://[::1]:3000'],
      ['a",scope="admin', 'http://localhost'],
    ]) {
      expect(await addresses(server, { host })).toEqual({
        resource: `${origin}/mcp`,
        metadata: `${origin}${WELL_KNOWN}/mcp`,
      });
    }
  });

  it("points at the app's own document, and serves none itself", async () => {
    @Controller('.well-known')
    class MetadataController {
      @Get('oauth-protected-resource/mcp')
      document() {
        return { own: true };
      }
    }
    const resourceMetadata = 'https://api.example.com/metadata.json';
    const { url, origin } = await start(
      { oauth: { resourceMetadata, scopes: ['read'] } },
      { controllers: [NotesController, MetadataController] },
    );
    expect((await list(url)).headers['www-authenticate']).toBe(
      `Bearer resource_metadata="${resourceMetadata}", scope="read"`,
    );
    expect((await send(`${origin}${WELL_KNOWN}/mcp`)).json).toEqual({ own: true });
    expect((await send(origin + WELL_KNOWN)).status).toBe(404);
  });

  it('has a bare challenge and no metadata without `oauth`', async () => {
    const { url, origin } = await start({ oauth: undefined });
    expect((await list(url)).headers['www-authenticate']).toBe('Bearer realm="mcp"');
    expect((await send(`${origin}${WELL_KNOWN}/mcp`)).status).toBe(404);
  });

  it("puts the app's CORS headers on challenges", async () => {
    const origin = 'https://app.example.com';
    const { url } = await start(
      { allowedOrigins: [origin] },
      {
        setup: (app) => app.enableCors({ origin: [origin], exposedHeaders: ['WWW-Authenticate'] }),
      },
    );
    const preflight = await send(url, {
      method: 'OPTIONS',
      headers: {
        origin,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'mcp-param-region',
      },
    });
    expect(preflight.status).toBe(204);
    expect(preflight.headers['access-control-allow-headers']).toBe('mcp-param-region');
    expect((await list(url, { origin })).headers).toMatchObject({
      'access-control-allow-origin': origin,
      'access-control-expose-headers': 'WWW-Authenticate',
      'www-authenticate': expect.stringContaining('resource_metadata'),
    });
  });
});
