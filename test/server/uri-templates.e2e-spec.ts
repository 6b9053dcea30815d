import { defineResource } from 'nestjs-mcp-controllers';
import { startApp } from '../support/app.js';

it('reads a URI by the template that is meant, and no path that leaves its folder', async () => {
  const resources = Object.entries({
    any: 'file:///{+path}',
    plain: 'file:///{name}{?raw}',
    rows: 'db://{table}_rows/{id}',
    other: 'db://{a}/{b}',
  }).map(([name, uriTemplate]) =>
    defineResource({ name, uriTemplate, read: (variables) => ({ json: [name, variables] }) }),
  );
  const client = await (await startApp({ mcp: { resources } })).connect();
  const read = async (uri: string) =>
    JSON.parse(((await client.readResource({ uri })).contents[0] as any).text);

  expect(await read('db://user_roles_rows/1')).toEqual(['rows', { table: 'user_roles', id: '1' }]);
  expect(await read('file:///a?raw=1')).toEqual(['plain', { name: 'a', raw: '1' }]);
  expect(await read('file:///a/b?c')).toEqual(['any', { path: 'a/b?c' }]);
  await expect(read('file:///..%2F..%2Fx')).rejects.toThrow(/not found/i);
});
