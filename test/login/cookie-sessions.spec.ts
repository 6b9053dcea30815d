import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import {
  Controller,
  Get,
  Module,
  Post,
  Req,
  UnauthorizedException,
  UseGuards,
} from '@nestjs/common';
import { transformSync } from '@swc/core';
import session from 'express-session';
import { McpTool } from 'nestjs-mcp-controllers';
import { FormBrowser } from '../support/form-browser.js';
import { MINUTE, passTime, startLogin } from './support.js';

/** Runs the manual's own example, given what its prelude declares. */
function recipeWith(declared: Record<string, unknown>) {
  const [, source] = /```ts\n([^`]*class SessionLogin[^]*?)```/.exec(
    readFileSync('docs/login.md', 'utf8'),
  )!;
  const { code } = transformSync(source, {
    jsc: {
      target: 'es2022',
      parser: { syntax: 'typescript', decorators: true },
      transform: { legacyDecorator: true, decoratorMetadata: true },
    },
    module: { type: 'commonjs' },
  });
  const scope = { exports: {} as any, require, ...declared };
  // oxlint-disable-next-line no-implied-eval
  new Function(...Object.keys(scope), code)(...Object.values(scope));
  return scope.exports.SessionLogin;
}

it("signs in to an app that has only cookie sessions, by the manual's recipe", async () => {
  const [sessionStore, sessionSecret] = [new session.MemoryStore(), 'only-for-this-test'];
  const active = new Set(['ada']);
  class UsersService {
    isActive = async (id: string) => active.has(id);
  }
  @Module({ providers: [UsersService], exports: [UsersService] })
  class UsersModule {}

  @Controller()
  class SessionController {
    @Post('login')
    login(@Req() request: any) {
      request.session.userId = 'ada';
    }

    @Get('account')
    @UseGuards({
      canActivate(context) {
        if (context.switchToHttp().getRequest().session.userId) return true;
        throw new UnauthorizedException();
      },
    })
    @McpTool({ name: 'account', description: 'The account.' })
    account(@Req() request: any) {
      return { id: request.session.userId };
    }
  }

  const site = await startLogin({
    controllers: [SessionController],
    mcp: {
      imports: [UsersModule],
      authorizer: recipeWith({ UsersService, sessionStore, sessionSecret }),
    },
    login: { signInUrl: (returnTo: string) => `/login?next=${returnTo}` },
    setup: (app) =>
      app.use(
        session({
          store: sessionStore,
          secret: sessionSecret,
          resave: false,
          saveUninitialized: false,
        }),
      ),
  });
  const browser = new FormBrowser(site.origin);
  const { page, redeem } = await site.begin({}, browser);
  await browser.open('/login', { method: 'POST' });
  const consent = await browser.open(page.url.searchParams.get('next')!);
  const { url } = await browser.submit(consent, { decision: 'allow' });
  const { access_token } = (await redeem(url.searchParams.get('code'))).json;

  // The agent does not depend on the browser's session.
  sessionStore.clear();
  const readAccount = async () => (await site.use(access_token, 'account')).json.result;
  for (let count = 0; count < 5; count++)
    expect((await readAccount()).structuredContent.result).toEqual({ id: 'ada' });
  expect(await promisify(sessionStore.length.bind(sessionStore))()).toBe(1);

  // The app ends the agent's session. One call fails, and the next gets a new session.
  sessionStore.clear();
  expect((await readAccount()).isError).toBe(true);
  expect((await readAccount()).structuredContent.result).toEqual({ id: 'ada' });

  active.clear();
  passTime(5 * MINUTE + 1000);
  expect((await site.use(access_token, 'account')).status).toBe(401);
});
