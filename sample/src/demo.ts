// Starts the tracker and uses it through the official MCP client. Any surprise fails an assertion.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Attachment } from './attachments/attachments.service.js';
import { close, show, signIn } from './demo-session.js';
import type { Issue } from './issues/issue.entity.js';

try {
  const admin = await signIn('ada@acme.example');
  const member = await signIn('max@acme.example');
  const viewer = await signIn('vera@acme.example');
  const outsider = await signIn('gus@globex.example');

  const all = await admin.toolNames();
  assert.ok(all.includes('create_issue'));
  show(`An admin sees ${all.length} tools`, all.join(', '));

  const few = await viewer.toolNames();
  assert.ok(few.includes('get_issue') && !few.includes('create_issue'));
  show(`A viewer sees ${few.length}`, few.join(', '));

  const title = 'The basket forgets its items';
  const issue = await admin.result<Issue>('create_issue', { projectId: 1, title });
  const { id } = issue;
  assert.equal(issue.title, title);
  show('The admin calls create_issue', issue);

  const overRest = await (await admin.rest(`/issues/${id}`)).json();
  assert.deepEqual(overRest, issue);
  show(`GET /issues/${id} gives the same over REST`, overRest);

  const invalid = await admin.error('create_issue', { projectId: 1, title: 'x' });
  assert.equal(invalid.status, 400);
  assert.match(invalid.message, /title/);
  show("The app's ValidationPipe refuses a short title", invalid);

  const refused = await member.error('update_issue', { id, status: 'done' });
  assert.equal(refused.status, 403);
  show("The route's guard keeps a member from closing the admin's issue", refused);

  const foreign = await outsider.error('get_issue', { id });
  assert.equal(foreign.status, 404);
  show("Another tenant's admin cannot reach it", foreign);

  const me = await admin.result<object>('whoami');
  assert.ok('email' in me && !('password' in me));
  show("The app's serializer hides the password", me);

  const list = { name: 'list_issues', arguments: { projectId: 4, limit: 100 } };
  const long = (await admin.mcp.callTool(list)).structuredContent as { notice: string };
  assert.match(long.notice, /shows \d+ of 80 elements/);
  show('A long list is shortened, and its notice says how to go on', long.notice);

  const narrowed = { ...list, find: 'invoices into francais', fields: ['id', 'title'] };
  const found = await admin.result<Issue[]>('call_read_tool', narrowed);
  assert.deepEqual(found, [{ id: found[0].id, title: 'Translate the invoices into Français' }]);
  show('call_read_tool narrows it with find and fields', found);

  const log = { name: 'console.log', text: 'TypeError: basket is undefined\n' };
  const small = await admin.result<Attachment>('attach_file', { id, file: log });
  assert.equal(await (await admin.rest(`/issues/${id}/attachments/${small.id}`)).text(), log.text);
  show('attach_file takes a small file inline', small);

  const video = randomBytes(5_000_000);
  const name = 'recording.mp4';
  const asked = await admin.mcp.callTool({
    name: 'attach_file',
    arguments: { id, file: { name } },
  });
  assert.ok(asked.content[0].type === 'text');
  const [{ url, upload }] = JSON.parse(asked.content[0].text).error.details.uploads;
  assert.equal((await fetch(url, { method: 'PUT', body: video })).status, 200);
  const large = await admin.result<Attachment>('attach_file', { id, file: { name, upload } });
  const stored = await admin.rest(`/issues/${id}/attachments/${large.id}`);
  assert.ok(video.equals(Buffer.from(await stored.arrayBuffer())));
  show('A large one goes through an upload URL, and arrives unchanged', large);

  const exported = await admin.mcp.callTool({ name: 'export_issues', arguments: { projectId: 1 } });
  const [csv] = exported.content;
  assert.ok(csv.type === 'text' && csv.text.includes(`\n${id},${title},open,normal,\n`));
  show('export_issues asks its route for CSV', csv.text.trim().replaceAll('\n', '\n  '));

  let question = '';
  admin.mcp.setRequestHandler('elicitation/create', ({ params }) => {
    question = params.message;
    return { action: 'accept', content: {} };
  });
  await admin.mcp.callTool({ name: 'delete_issue', arguments: { id } });
  assert.ok(question);
  assert.equal((await admin.rest(`/issues/${id}`)).status, 404);
  show('delete_issue asks the user first', `"${question}" Accepted, and the issue is gone.`);

  console.log('\nEvery step went as expected.');
} finally {
  await close();
}
