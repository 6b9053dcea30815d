import {
  Body,
  Controller,
  Post,
  Req,
  UploadedFile,
  UploadedFiles,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor, FilesInterceptor } from '@nestjs/platform-express';
import { ApiPropertyOptional } from '@nestjs/swagger';
import fc from 'fast-check';
import { McpTool } from 'nestjs-mcp-controllers';
import { errorOf, resultOf, startApp, textOf } from '../support/app.js';
import { bytesOf, hashOf, seen } from './support.js';

class CountDto {
  @ApiPropertyOptional() count?: number;
}

let runs = 0;

@Controller()
class FilesController {
  @Post('one')
  @McpTool({ name: 'one', fixed: { owner: 'ada' } })
  @UseInterceptors(FileInterceptor('file'))
  one(@UploadedFile() file: unknown, @Body() body: Record<string, unknown>) {
    runs++;
    return { ...seen(file), body };
  }

  @Post('many')
  @McpTool({ name: 'many' })
  @UseInterceptors(FilesInterceptor('files'))
  many(@UploadedFiles() files: unknown[]) {
    return files.map(seen);
  }

  @Post('asks')
  @McpTool({ name: 'asks', confirm: true, arguments: 'nested' })
  @UseInterceptors(FilesInterceptor('files[]'))
  asks(@UploadedFiles() _files: unknown[]) {}

  @Post('asks-in-words')
  @McpTool({
    name: 'asks_in_words',
    consumes: 'image/png',
    confirm: (args) => JSON.stringify(args),
  })
  asksInWords() {}

  @Post('optional')
  @McpTool({ name: 'optional' })
  @UseInterceptors(FileInterceptor('file'))
  optional(@Req() request: any, @Body() dto: CountDto) {
    return { count: dto.count, name: request.file?.originalname };
  }
}

const bytes = bytesOf(200);
const base64 = bytes.toString('base64');
const questions: string[] = [];
let call: (name: string, args: object) => Promise<any>;
const send = (file: unknown) => call('one', { file });

beforeAll(async () => {
  const { connect } = await startApp({ controllers: [FilesController] });
  const client = await connect({ capabilities: { elicitation: {} } });
  client.setRequestHandler('elicitation/create', ({ params }) => {
    questions.push(params.message);
    return { action: 'accept', content: {} };
  });
  call = (name, args) => client.callTool({ name, arguments: { ...args } });
});

it.each([
  ['base64', { data: base64 }],
  ['with no padding', { data: base64.replace(/=+$/, '') }],
  ['URL-safe', { data: bytes.toString('base64url') }],
  ['wrapped', { data: `${base64.replace(/.{70}/g, '$&\r\n  ')}\n` }],
  ['wrapped, and escaped twice', { data: base64.replace(/.{76}/g, '$&\\n') }],
  ['folded into one line', { data: base64.replace(/.{76}/g, '$& ') }],
  ['a data: URL', { data: `data:application/pdf;base64,${base64}` }],
  ['a data: URL with no base64', { data: `data:,${bytes.toString('hex').replace(/../g, '%$&')}` }],
  ['beside null', { data: base64, text: null, upload: null, mimeType: null }],
  ['beside empty strings', { data: base64, text: '', upload: '', mimeType: '' }],
])('reads data that is %s', async (_how, content) => {
  const result = await send({ name: 'a.pdf', ...content });
  expect(resultOf(result)).toMatchObject({ type: 'application/pdf', hash: hashOf(bytes) });
});

it('reads a file and a list of one alike, also as JSON text', async () => {
  const file = { name: 'a.txt', text: '{"a": 1}' };
  const forms = [
    file,
    [file],
    JSON.stringify(file),
    JSON.stringify([file]),
    [JSON.stringify(file)],
  ];
  for (const form of forms) {
    expect(resultOf(await send(form)).hash).toBe(hashOf(file.text));
    expect(resultOf(await call('many', { files: form }))).toMatchObject([
      { hash: hashOf(file.text) },
    ]);
  }
});

it.each([
  [{ name: 'a.csv', text: '' }, 'text/csv'],
  [{ name: 'a.ts', text: 'a' }, 'text/plain'],
  [{ name: 'json', text: 'a' }, 'text/plain'],
  [{ name: 'a', data: 'YQ==' }, 'application/octet-stream'],
  [{ name: 'a.bin', data: 'data:image/gif;base64,YQ==' }, 'image/gif'],
  [{ name: 'a.csv', mimeType: 'text/x-own; charset=utf-8', text: 'a' }, 'text/x-own'],
])('gives %j the type %s', async (file, type) => {
  expect(resultOf(await send(file)).type).toBe(type);
});

const SECRET = 'U0VDUkVUU0VDUkVU';
it.each([
  [SECRET, '"file" must be an object'],
  [{ name: 'a', content: SECRET }, '"file.content" is unknown'],
  [{ text: SECRET }, '"file.name" must name a file'],
  [{ name: 'a/..', text: SECRET }, '"file.name" must name a file'],
  [{ name: 'a\\', text: SECRET }, '"file.name" must name a file'],
  [{ name: 'a'.repeat(256), text: SECRET }, '"file.name" is over 255'],
  [{ name: 'a', text: { a: SECRET } }, '"file.text" must be a string'],
  [{ name: 'a', text: `${SECRET}\ud800` }, 'half of a Unicode character'],
  [{ name: 'a', text: SECRET, data: SECRET }, '"file.data" cannot be sent beside "text"'],
  [{ name: 'a', data: `${SECRET}...` }, 'not whole, valid base64'],
  [{ name: 'a', data: `${SECRET}U` }, 'not whole, valid base64'],
  [{ name: 'a', data: `YQ==${SECRET}` }, 'not whole, valid base64'],
  [{ name: 'a', data: 'not base64 at all yo' }, 'not whole, valid base64'],
  [{ name: 'a', data: `https://files.example/${SECRET}` }, 'the server fetches none'],
  [
    { name: 'a', mimeType: 'text/plain\r\nX-Extra: 1', text: SECRET },
    '"file.mimeType" must be a media type',
  ],
  [
    { name: 'a', data: `data:text/plain\r\nX-Extra: 1;base64,${SECRET}` },
    '"file.mimeType" must be a media type',
  ],
])('refuses %j, runs nothing and quotes no content', async (file, problem) => {
  const before = runs;
  const result = await send(file);
  expect(errorOf(result)).toMatchObject({
    code: 'invalid_arguments',
    message: expect.stringContaining(problem),
  });
  expect(textOf(result)).not.toContain(SECRET);
  expect(runs).toBe(before);
});

it('refuses one upload for two files', async () => {
  const file = { name: 'a', upload: 'abc' };
  expect(errorOf(await call('many', { files: [file, file] })).message).toContain(
    '"files[1]" repeats',
  );
});

it('refuses more than 100 files', async () => {
  const files = Array(101).fill({ name: 'a', text: '' });
  expect(errorOf(await call('many', { files })).message).toContain('more than 100 files');
  expect(resultOf(await call('many', { files: files.slice(1) }))).toHaveLength(100);
});

it("keeps a file's name and a field's as text, whatever they hold", async () => {
  const pieces = [
    '"',
    '\\',
    '\r\n',
    '\0',
    ';',
    ' name="owner"',
    '; filename="x',
    '--',
    '%22',
    'é',
    'a',
  ];
  const odd = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((all) => all.join(''));
  const property = fc.asyncProperty(odd, odd, async (name, key) => {
    const field = `k${key.replace(/\p{Cc}/gu, '')}`;
    const result = resultOf(
      await call('one', { [field]: key, file: { name: `${name}.txt`, text: name } }),
    );
    expect(result).toMatchObject({ field: 'file', type: 'text/plain', hash: hashOf(name) });
    expect(result.name).toMatch(/\.txt$/);
    expect(Object.values(result.body)).toEqual([key, 'ada']);
  });
  await fc.assert(property, { seed: 13, numRuns: 60 });
});

it("asks the user with each file's name, type and size, and never its content", async () => {
  const file = { name: 'a.png', data: SECRET };
  const shown = { name: 'a.png', mimeType: 'image/png', size: 12 };
  await call('asks', { body: { files: [file] } });
  await call('asks', { body: JSON.stringify({ 'files[]': JSON.stringify(file) }) });
  await call('asks_in_words', { body: file });
  const question = `Run asks with ${JSON.stringify({ body: { files: [shown] } })}?`;
  expect(questions).toEqual([question, question, JSON.stringify({ body: shown })]);
});

it('still sends JSON to a route that works without its file', async () => {
  expect(resultOf(await call('optional', { count: 2 }))).toEqual({ count: 2 });
  const withFile = await call('optional', { count: 2, file: { name: 'a', text: '' } });
  expect(resultOf(withFile)).toEqual({ count: '2', name: 'a' });
});
