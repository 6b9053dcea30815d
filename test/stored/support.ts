import { bearer, modernCall, post } from '../production/support.js';
import { SCOPES, SECRET } from '../login/support.js';
import { NotesController, NotesLogin } from './app/app.module.js';

export const RATE_LIMIT = { limit: 30, windowMs: 600_000 };

/** The app and the options with which the data in 9deed28/ was written. */
export const notesApp = (store: any, publicUrl: string) => ({
  controllers: [NotesController],
  mcp: {
    store,
    publicUrl,
    authorizer: NotesLogin,
    login: { secret: SECRET, scopes: SCOPES },
    confirmation: { secret: SECRET },
    rateLimit: RATE_LIMIT,
  },
});

/** Calls remove_note: without an approval to be asked for one, or with one to accept it. */
export async function removeNote(url: string, token: string, id: number, approval?: any) {
  const answer = approval && {
    requestState: approval.requestState,
    inputResponses: { confirm: { action: 'accept', content: {} } },
  };
  const { body, headers } = modernCall('remove_note', { arguments: { id }, ...answer });
  return (await post(url, body, { ...headers, ...bearer(token) })).json.result;
}
