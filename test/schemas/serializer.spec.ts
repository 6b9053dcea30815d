import * as nest from '@nestjs/common';
import { McpTool } from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { nestMajor } from '../support/adapters.js';
import { resultOf, startApp } from '../support/app.js';

@nest.Controller('users')
@nest.UseInterceptors(...(nestMajor < 12 ? [] : [nest.StandardSchemaSerializerInterceptor]))
@nest.SerializeOptions({ schema: z.object({ name: z.string().transform((name) => `${name}!`) }) })
class Users {
  @nest.Get()
  @McpTool({ name: 'list' })
  async list() {
    return [{ name: 'Ada', password: 'secret' }];
  }

  @nest.Delete()
  @nest.HttpCode(204)
  @McpTool({ name: 'clear' })
  async clear() {}

  @nest.Get('count')
  @McpTool({ name: 'count' })
  async count() {
    return 1;
  }

  @nest.Get('photo')
  @McpTool({ name: 'photo' })
  async photo() {
    return new nest.StreamableFile(Buffer.from('png'), { type: 'image/png' });
  }
}

const describeOnNest12 = nestMajor < 12 ? describe.skip : describe;

describeOnNest12('a controller with @SerializeOptions({ schema })', () => {
  let client: any;
  beforeAll(async () => {
    client = await (await startApp({ controllers: [Users] })).connect();
  });

  it('publishes the schema, and transforms the result once', async () => {
    const { tools } = await client.listTools();
    const list = tools.find(({ name }: any) => name === 'list');
    expect(list.outputSchema.properties.result.items.required).toEqual(['name']);
    expect(resultOf(await client.callTool({ name: 'list' }))).toEqual([{ name: 'Ada!' }]);
  });

  it('does not fault a method that answers with no body, a number or a file', async () => {
    expect(resultOf(await client.callTool({ name: 'clear' }))).toBeNull();
    expect(resultOf(await client.callTool({ name: 'count' }))).toBe(1);
    expect((await client.callTool({ name: 'photo' })).content).toContainEqual(
      expect.objectContaining({ type: 'image', data: 'cG5n' }),
    );
  });
});
