// An app with McpLogin, and the user who signs in to it. It sends its issuer and a client's id to
// the parent, and signs in at each URL that the parent sends back.
import 'reflect-metadata';
import { randomBytes } from 'node:crypto';
import { Controller, Get, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { McpLogin, McpModule, McpTool, type McpSignIn } from 'nestjs-mcp-controllers';
import { FormBrowser } from '../support/form-browser.js';

const [port] = process.argv.slice(2);
const origin = `http://127.0.0.1:${port}`;
const resource = `${origin}/mcp`;
const issuer = `${resource}/oauth`;
const user = { username: 'ada', password: randomBytes(16).toString('hex') };

class Login extends McpLogin {
  override verify({ username, password }: McpSignIn) {
    return username === user.username && password === user.password && { subject: username };
  }

  credentials() {
    return { headers: {} };
  }
}

@Controller()
class PingController {
  @Get('ping')
  @McpTool({ name: 'ping', description: 'Answers.' })
  ping() {
    return 'pong';
  }
}

@Module({
  controllers: [PingController],
  imports: [
    McpModule.forRoot({
      publicUrl: resource,
      authorizer: Login,
      login: { secret: randomBytes(32) },
    }),
  ],
})
class AppModule {}

async function signIn(url: string) {
  const browser = new FormBrowser(origin);
  const consent = await browser.submit(await browser.open(url), user);
  const back = await browser.submit(consent, { decision: 'allow' });
  await fetch(back.url);
}

async function main() {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.listen(port, '127.0.0.1');
  const registration = await fetch(`${issuer}/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      redirect_uris: ['http://127.0.0.1/callback'],
      token_endpoint_auth_method: 'none',
    }),
  });
  const { client_id: clientId } = (await registration.json()) as { client_id: string };
  process.once('disconnect', () => process.exit());
  process.on('message', (url: string) => void signIn(url));
  process.send?.({ issuer, resource, clientId });
}

void main();
