// Does whole jobs on the tracker, each in one call, and checks the outcome over REST.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Attachment } from './attachments/attachments.service.js';
import type { Issue } from './issues/issue.entity.js';

// `each` and `edit` belong to `call_write_tool`, which comes with `search`.
process.env.SEARCH = 'true';
const { close, show, signIn } = await import('./demo-session.js');

try {
  const admin = await signIn('ada@acme.example');
  const readBacklog = async (): Promise<Issue[]> =>
    (await admin.rest('/projects/4/issues/export')).json() as Promise<Issue[]>;
  const before = await readBacklog();

  const script = `
    const issues = await all('list_issues', { projectId: 4 });
    const groups = Object.groupBy(issues, (issue) => issue.title.split(' ').at(-1));
    return Object.fromEntries(Object.entries(groups).map(([name, own]) => [name, own.length]));`;
  const totals = await admin.result<Record<string, number>>('run_script', { script });
  const counted: Record<string, number> = {};
  for (const { title } of before) {
    const language = title.split(' ').at(-1)!;
    counted[language] = (counted[language] ?? 0) + 1;
  }
  assert.deepEqual(totals, counted);
  show(`run_script counts all ${before.length} issues by language`, totals);

  const ids = before.slice(0, 10).map(({ id }) => id);
  const questions: string[] = [];
  admin.mcp.setRequestHandler('elicitation/create', ({ params }) => {
    questions.push(params.message);
    return { action: 'accept', content: {} };
  });
  const each = ids.map((id) => ({ id }));
  const { done } = await admin.result<{ done: number }>('call_write_tool', {
    name: 'delete_issue',
    each,
  });
  assert.deepEqual([done, questions.length], [10, 1]);
  assert.deepEqual(await readBacklog(), before.slice(10));
  show('each deletes ten of them, after one approval', questions[0].replaceAll('\n', '\n  '));

  const description = `${'Steps to reproduce. '.repeat(400)}It listens on port 8080.`;
  const { id } = await admin.result<Issue>('create_issue', {
    projectId: 1,
    title: 'Wrong port',
    description,
  });
  const edit = {
    argument: 'description',
    from: { name: 'get_issue', arguments: { id }, at: 'description' },
    replace: [{ old: 'port 8080', new: 'port 9090' }],
  };
  await admin.result('call_write_tool', {
    name: 'update_issue',
    arguments: { id },
    edit,
    fields: ['id'],
  });
  const edited = (await (await admin.rest(`/issues/${id}`)).json()) as Issue;
  assert.equal(edited.description, description.replace('8080', '9090'));
  show(`edit changes one word in ${description.length} characters`, edit.replace);

  const dump = randomBytes(300_000);
  const file = { name: 'crash.dmp', data: dump.toString('base64') };
  const attachment = await admin.result<Attachment>('attach_file', { id, file });
  const download = { name: 'get_attachment', arguments: { id, attachmentId: attachment.id } };
  const [link] = (await admin.mcp.callTool({ name: 'call_read_tool', arguments: download }))
    .content;
  assert.ok(link.type === 'resource_link', JSON.stringify(link).slice(0, 300));
  assert.ok(dump.equals(Buffer.from(await (await fetch(link.uri)).arrayBuffer())));
  show('A large file comes as a link, which gives the same bytes', link);

  console.log('\nEvery job went as expected.');
} finally {
  await close();
}
