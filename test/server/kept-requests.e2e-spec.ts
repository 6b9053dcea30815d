import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Controller, Get, Req } from '@nestjs/common';
import { getMcpCall, McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { call, send } from '../support/raw.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

const kept: object[] = [];

@Controller()
class AuditController {
  @Get('answers')
  @McpTool({ name: 'answers' })
  answers(@Req() request: object) {
    kept.push(request);
    return { done: true };
  }
}

describe.each(adapters)("an app on $name that keeps a route's request", (adapter) => {
  it('does not keep the MCP request of a plain call too', async () => {
    const name = 'answers';
    let mcpRequest: WeakRef<object> | undefined;
    const authorize = ({ request }) => {
      mcpRequest = new WeakRef(request);
      return { subject: 'ada' };
    };
    const mcp = { authorizer: { authorize } };
    const { url } = await startApp({ adapter, controllers: [AuditController], mcp });
    const headers = { connection: 'close' };
    const { json } = await send(url, { body: call(name), headers });
    expect(json.result.structuredContent).toEqual({ result: { done: true } });

    for (let tries = 0; tries < 20 && mcpRequest!.deref(); tries++) {
      await sleep(20);
      collectGarbage();
    }
    expect(mcpRequest!.deref() === undefined).toBe(true);
    expect(getMcpCall(kept.at(-1)!)).toMatchObject({ name, authorization: { subject: 'ada' } });
  });
});
