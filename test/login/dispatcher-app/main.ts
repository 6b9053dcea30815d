// An app with a login that sets undici's global dispatcher.
// Usage: main.js <port> <port of the stand-in for agent.example> [<undici package> [<proxy URL>]]
import 'reflect-metadata';
import { Agent } from 'node:https';
import { connect } from 'node:net';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { defineTool, McpLogin, McpModule } from 'nestjs-mcp-controllers';

const [port, publisherPort, undiciPackage, proxyUrl] = process.argv.slice(2);

if (undiciPackage) {
  const undici = await import(undiciPackage);
  undici.setGlobalDispatcher(proxyUrl ? new undici.ProxyAgent(proxyUrl) : new undici.Agent());
}

// This one name stands for a public site. Every other connection is made as usual.
const sockets: any = Agent.prototype;
const { createConnection } = sockets;
sockets.createConnection = function (options: any, ...rest: unknown[]) {
  return options.host === 'agent.example'
    ? connect(Number(publisherPort), '127.0.0.1')
    : createConnection.call(this, options, ...rest);
};

class OpenLogin extends McpLogin {
  override verify = () => ({ subject: 'ada' });
  credentials = () => ({ headers: {} });
}

@Module({
  imports: [
    McpModule.forRoot({
      publicUrl: `http://127.0.0.1:${port}/mcp`,
      authorizer: new OpenLogin(),
      login: { secret: 'a secret of at least thirty-two bytes' },
      tools: [defineTool({ name: 'whoami', description: 'Ada.', execute: () => ({ id: 'ada' }) })],
    }),
  ],
})
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error', 'warn'] });
await app.listen(Number(port), '127.0.0.1');
// Shows the test whether the app's own requests go through the proxy.
await fetch(`http://127.0.0.1:${publisherPort}/ping`).catch(() => {});
console.log('Ready');
