import { UriTemplate } from './uri-template.js';

describe('UriTemplate', () => {
  it.each([
    ['a://{id}', 'a://caf%C3%A9', { id: 'café' }],
    ['a://{id}', 'a://x,y+z', { id: 'x,y+z' }],
    ['a://{x,y}', 'a://1,2', { x: '1', y: '2' }],
    ['a://{ids*}', 'a://1,2%2C3', { ids: ['1', '2,3'] }],
    ['a://{name}.{ext}', 'a://notes.tar.gz', { name: 'notes', ext: 'tar.gz' }],
    ['a://{name}.json', 'a://v1.2.json', { name: 'v1.2' }],
    ['a://{name}{.ext}', 'a://notes.md', { name: 'notes', ext: 'md' }],
    ['a://{name}{.ext}', 'a://notes', { name: 'notes' }],
    ['a://x{/one,two}', 'a://x/1', { one: '1' }],
    ['a://x{;page}', 'a://x;page=2', { page: '2' }],
    ['file:///{+path}{?raw}', 'file:///a/b%20c.txt?raw=1', { path: 'a/b c.txt', raw: '1' }],
    ['a://x{#part}', 'a://x#top', { part: 'top' }],
    ['a://x{?tag*}{&page}', 'a://x?page=2&tag=a&tag=b=c', { page: '2', tag: ['a', 'b=c'] }],
    ['a://x?v=1{&page}', 'a://x?v=1&page=', { page: '' }],
    ['a://café/{id}', 'a://caf%C3%A9/1', { id: '1' }],
    ['db://{table}_rows/{id}', 'db://user_roles_rows/1', { table: 'user_roles', id: '1' }],
    ['s://x?q={q}{&p}', 's://x?q=a&p=2', { q: 'a', p: '2' }],
    ['s://x?q={q}{&p}', 's://x?q=', { q: '' }],
    ['a://{x,y}', 'a://1', { x: '1' }],
    ['a://{a}{.b}{;c}', 'a://x;c', { a: 'x', c: '' }],
    ['a://{id}/{id:2}', 'a://abc/ab', { id: 'abc' }],
    ['a://{mail}', 'a://ann@example.com', { mail: 'ann@example.com' }],
    ['proxy://{+url}', 'proxy://https://x/y?z=1#top', { url: 'https://x/y?z=1#top' }],
    ['file:///{name}{?from}', 'file:///a..b%2F.env?from=../x', { name: 'a..b/.env', from: '../x' }],
  ])('%s reads %s', (template, uri, variables) => {
    expect(new UriTemplate(template).match(uri)).toEqual(variables);
  });

  it.each([
    ['a://{id}', 'a://'],
    ['a://{id}', 'a://1/2'],
    ['a://{id}', 'a://1?x=2'],
    ['a://{id}{?q}', 'a://1?other=2'],
    ['a://{id}{?q}', 'a://1?q=1&q=2'],
    ['a://{id}{?q}', 'a://1?__proto__=1'],
    ['a://{a}-{b}-{c}-{d}', `a://${'-x'.repeat(4000)}/`],
    ['a://{id}', `a://${'x'.repeat(9000)}`],
    ['s://x?q={q}{&p}', 's://x?q=a&other=2'],
    ['file:///{+path}{?raw}', 'file:///a?other=2'],
    ['file:///{name}', 'file:///..%2F..%2Fx'],
    ['file:///{name}', 'file:///%2e%2e%5Cx'],
    ['file:///{name}', 'file:///..'],
    ['file:///{name}.{ext}', 'file:///..%2Fx.txt'],
    ['file:///{+path}', 'file:///a/../../x'],
    ['file://{/parts*}', 'file:///a/%2E%2E/x'],
    ['a://{id}', 'a://%FF'],
  ])('%s does not match case %#', (template, uri) => {
    expect(new UriTemplate(template).match(uri)).toBeUndefined();
  });

  it.each(['a://{', 'a://{}', 'a://{a b}', 'a://{a}{b}', 'a://{+a}/{+b}/{+c}'])(
    'refuses %s',
    (template) => {
      expect(() => new UriTemplate(template)).toThrow(`in its template "${template}"`);
    },
  );
});
