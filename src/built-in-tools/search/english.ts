// General English and the words of software. An app adds its own words with `search.synonyms`.

import { toStem } from './terms.js';

const split = (words: string): string[] => words.trim().split(/\s+/);
/** One group on each line. A hyphen joins the words of a phrase. */
const toGroups = (lines: string): string[][] => lines.trim().split('\n').map(split);

/** Words that say nothing of which tool is meant. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  split(`a about all am an and any are as at be been but by can could did do does for from get give
  had has have how i if in into is it its me my need of on or our please should show so some tell
  that the their them then there these they this those to us want was we were what when where which
  who whose will with would you your`),
);

/** As stems. */
export const SEARCH_WORDS: ReadonlySet<string> = new Set(
  ['search', 'lookup', 'autocomplete'].map(toStem),
);

export type Action = 'read' | 'create' | 'update' | 'delete';

const VERBS_BY_ACTION: Record<Action, string> = {
  read: `get list show find fetch read view retrieve give tell see display browse search look
    query count check download what which who how where when`,
  create: 'create add new make insert register submit',
  update: 'update edit change modify rename set replace',
  delete: 'delete remove erase destroy drop clear purge wipe discard rid',
};

const ACTION_BY_STEM = new Map(
  Object.entries(VERBS_BY_ACTION).flatMap(([action, verbs]) =>
    split(verbs).map((verb) => [toStem(verb), action as Action] as const),
  ),
);

const ACTION_BY_METHOD: Record<string, Action> = {
  GET: 'read',
  HEAD: 'read',
  POST: 'create',
  PUT: 'update',
  PATCH: 'update',
  DELETE: 'delete',
};

/** A participle describes a thing and asks for nothing: "deleted pages". */
export const findActionByVerb = (word: string): Action | undefined =>
  word.endsWith('ed') ? undefined : ACTION_BY_STEM.get(toStem(word));

export const findActionByMethod = (method: string): Action | undefined => ACTION_BY_METHOD[method];

/** After the first word of a query, these show that it is a command: "refund an order". */
export const DETERMINERS: ReadonlySet<string> = new Set(
  split('a an the my our this that these those someone somebody'),
);

/** Verbs for which many APIs use DELETE. They ask for no action, but they allow a delete to lead. */
export const UNDOING_WORDS: ReadonlySet<string> = new Set(
  split(`cancel revoke kick leave trash void withdraw detach disconnect dismiss terminate unassign
  unfollow unlink unsubscribe uninstall logout`),
);

/** "Delete" in other widely used languages, without accents, for the same purpose. */
export const FOREIGN_DELETE =
  /删除|刪除|移除|削除|삭제|удал|حذف|ลบ|^(?:supprim|losch|entfern|elimin|borra|exclui|apaga|verwijder|usun|hapus|xoa$)/;

export const NOUN_SYNONYMS = toGroups(`
  me whoami who-am-i myself current-user my-account my-profile profile
  user member person account
  employee staff worker
  customer client buyer
  vendor supplier seller
  organization organisation org company tenant workspace
  department dept
  repository repo
  application app
  environment env
  team group
  permission privilege access right
  setting preference configuration config option
  file attachment upload document
  image photo picture avatar
  folder directory
  comment reply note
  tag label
  category type kind
  product item article goods
  order purchase
  invoice bill
  payment transaction
  stock inventory
  price cost
  task job todo
  issue ticket bug
  post article
  message mail email
  notification alert
  event appointment meeting
  history log audit activity
  version revision history
  statistics stats metrics analytics
  summary overview report dashboard
  status state health
  detail info information
  favorite favourite bookmark star
  password credential
  token key
  address location
  trash bin deleted
`);

export const VERB_SYNONYMS = toGroups(`
  search find look-up query
  login log-in sign-in authenticate
  logout log-out sign-out
  register sign-up
  enable activate turn-on
  disable deactivate inactivate suspend turn-off
  start run execute trigger launch
  stop pause halt
  cancel void abort revoke
  approve accept confirm
  reject decline deny
  restore recover undelete undo
  copy duplicate clone
  move transfer
  send mail email deliver notify
  upload attach import
  download export
  subscribe follow watch
  unsubscribe unfollow unwatch
  assign grant
  block ban
  close finish complete resolve
  check verify validate
`);
