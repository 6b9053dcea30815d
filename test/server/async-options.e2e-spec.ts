import { Controller, Get, Inject, Injectable, Module } from '@nestjs/common';
import { McpModule, McpTool } from 'nestjs-mcp-controllers';
import { McpClientModule, McpClients } from 'nestjs-mcp-controllers/client';
import { resultOf, startApp } from '../support/app.js';

@Controller()
class PingController {
  @Get('ping') @McpTool() ping() {
    return { pong: true };
  }
}

let made = 0;
let serverUrl = '';

@Injectable()
class Configuration {
  constructor(@Inject('NAME') private readonly name: string) {
    made++;
  }

  async createMcpOptions() {
    return { name: this.name, allowUnauthenticated: true };
  }

  createMcpClientOptions() {
    return { servers: { [this.name]: { url: serverUrl } } };
  }
}

@Module({
  providers: [Configuration, { provide: 'NAME', useValue: 'notes' }],
  exports: [Configuration, 'NAME'],
})
class ConfigurationModule {}

describe.each([
  ['useClass', 2],
  ['useExisting', 1],
])('forRootAsync({ %s })', (way, instances) => {
  const options = { imports: [ConfigurationModule], [way]: Configuration };

  it('configures the server and the client', async () => {
    made = 0;
    const imports = [McpModule.forRootAsync(options)];
    const server = await startApp({ mcp: false, controllers: [PingController], imports });
    expect([(await server.connect()).getServerVersion()!.name, made]).toEqual(['notes', instances]);

    serverUrl = server.url;
    const { app } = await startApp({
      mcp: false,
      imports: [McpClientModule.forRootAsync(options)],
    });
    const answer = await app.get(McpClients).get('notes').callTool('get_ping');
    expect(resultOf(answer)).toEqual({ pong: true });
  });
});

it('names a class that lacks the method', async () => {
  class Empty {}
  const imports = [McpModule.forRootAsync({ useClass: Empty as any })];
  await expect(startApp({ mcp: false, imports })).rejects.toThrow(
    'from Empty: it has no createMcpOptions()',
  );
});

it('refuses two sources of options', () => {
  expect(() => McpModule.forRootAsync({ useClass: Configuration, useFactory: () => ({}) })).toThrow(
    'exactly one of',
  );
});
