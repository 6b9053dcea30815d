import fastifyCookie from '@fastify/cookie';
import fastifySession from '@fastify/session';
import { Controller, Get, Post, Query, Req } from '@nestjs/common';
import expressSession from 'express-session';
import { McpCtx, McpTool, type McpContext } from 'nestjs-mcp-controllers';
import { Passport } from 'passport';
import { express, fastify } from '../support/adapters.js';
import { resultOf, startApp } from '../support/app.js';
import { call, gate, rpc, send } from '../support/raw.js';
import { openStream } from './open-stream.js';

const secret = 'a secret of at least thirty-two bytes';
const userOf = (request) => request.user ?? request.session?.user;
const done = (start) =>
  new Promise<void>((resolve, reject) => start((error) => (error ? reject(error) : resolve())));

@Controller()
class SessionController {
  @Post('login')
  async login(@Req() request) {
    if (request.logIn) await done((next) => request.logIn('ada', next));
    else request.session.user = 'ada';
  }
  @Get('state')
  state(@Req() request) {
    const { theme, visits } = request.session;
    return { user: userOf(request), theme, visits };
  }
  @Post('theme')
  @McpTool({ name: 'theme' })
  theme(@Query('theme') theme: string, @Req() request) {
    request.session.theme = theme;
    return { visits: request.session.visits };
  }
  @Post('slow-theme')
  @McpTool({ name: 'slow_theme' })
  async slowTheme(@Query('theme') theme: string, @Req() request, @McpCtx() context?: McpContext) {
    await context?.progress(1);
    this.theme(theme, request);
  }
  @Post('logout')
  @McpTool({ name: 'logout' })
  async logout(@Req() request) {
    await done((next) => (request.logOut ? request.logOut(next) : request.session.destroy(next)));
  }
  @Post('destroy')
  @McpTool({ name: 'destroy' })
  async destroy(@Req() request) {
    await done((next) => request.session.destroy(next));
  }
}

const withPassport = (options) => (app) => {
  const passport = new Passport();
  passport.serializeUser((user, next) => next(null, user));
  passport.deserializeUser((user, next) => next(null, user));
  app.use(expressSession({ secret, resave: true, saveUninitialized: false, ...options }));
  app.use(passport.initialize(), passport.session());
};
const withFastifySession = async (app) => {
  await app.register(fastifyCookie);
  await app.register(fastifySession, { secret, cookie: { secure: false } });
};

function authorize({ request }) {
  if (request.headers['x-count']) request.session.visits = (request.session.visits ?? 0) + 1;
  return { subject: userOf(request) ?? 'guest' };
}

describe.each([
  ['express-session and Passport', express, withPassport({})],
  ["express-session with unset: 'destroy'", express, withPassport({ unset: 'destroy' })],
  ['@fastify/session', fastify, withFastifySession],
])("the app's session, under %s", (_, adapter, setup) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  beforeAll(async () => {
    const mcp = { authorizer: { authorize } };
    server = await startApp({ adapter, controllers: [SessionController], setup, mcp });
  });
  const cookieOf = ({ headers }) => headers['set-cookie'][0].split(';')[0];
  const signIn = async () => cookieOf(await send(`${server.origin}/login`));
  const stateOf = async (cookie) =>
    (await send(`${server.origin}/state`, { method: 'GET', headers: { cookie } })).json;

  it.each([
    ['theme', { theme: 'dark' }, { user: 'ada', theme: 'dark' }],
    ['logout', {}, {}],
    ['destroy', {}, {}],
  ])('is left by the tool %s as by its route', async (name, args: any, expected) => {
    const [overHttp, asTool] = [await signIn(), await signIn()];
    await send(`${server.origin}/${name}?${new URLSearchParams(args)}`, {
      headers: { cookie: overHttp },
    });
    const { json } = await send(server.url, {
      body: call(name, args),
      headers: { cookie: asTool },
    });
    expect(json.result.isError).toBeFalsy();
    expect([await stateOf(overHttp), await stateOf(asTool)]).toEqual([expected, expected]);
  });

  it('keeps what a route wrote after its answer had become a stream', async () => {
    const cookie = await signIn();
    const params = {
      name: 'slow_theme',
      arguments: { theme: 'dark' },
      _meta: { progressToken: 1 },
    };
    const { text } = await send(server.url, {
      body: rpc('tools/call', params),
      headers: { cookie },
    });
    expect(text).toContain('notifications/progress');
    expect(await stateOf(cookie)).toEqual({ user: 'ada', theme: 'dark' });
  });

  it('stays ended when a stream that was opened before the logout closes', async () => {
    const cookie = await signIn();
    const { app, url, origin } = server;
    const ended = gate();
    app.getHttpServer().on('request', ({ headers }, response) => {
      if (headers['mcp-method'] === 'subscriptions/listen') response.on('close', ended.open);
    });
    const stream = await openStream(url, { cookie });
    await send(`${origin}/destroy`, { headers: { cookie } });
    stream.destroy();
    await ended.opened;
    expect(await stateOf(cookie)).toEqual({});
  });

  it("has the authorizer's change when the route runs, and keeps both", async () => {
    const headers = { cookie: await signIn(), 'x-count': '1' };
    const { json } = await send(server.url, { body: call('theme', { theme: 'dark' }), headers });
    expect(resultOf(json.result)).toEqual({ visits: 1 });
    expect(await stateOf(headers.cookie)).toEqual({ user: 'ada', theme: 'dark', visits: 1 });
  });

  it('gets its cookie when the authorizer begins it', async () => {
    const answer = await send(server.url, { body: rpc('ping'), headers: { 'x-count': '1' } });
    expect(await stateOf(cookieOf(answer))).toEqual({ visits: 1 });
  });
});
