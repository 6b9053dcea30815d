/** The marks that writers leave out: Latin, Greek and Cyrillic accents, Hebrew and Arabic vowels. */
const OPTIONAL_MARKS = /(?=\p{M})[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/gu;

/** Letters that Unicode does not split into a plain letter and an accent, with their capitals. */
const PLAIN_LETTERS = new Map(
  Object.entries({ ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ħ: 'h', ı: 'i', ς: 'σ' }),
);
const SPECIAL_LETTERS = /[ßẞæÆœŒøØłŁđĐħĦıς]/g;

function toPlainLetter(letter: string): string {
  return PLAIN_LETTERS.get(letter) ?? PLAIN_LETTERS.get(letter.toLowerCase())!.toUpperCase();
}

/** Spells a text as someone would type it without accents: `Łódź` becomes `Lodz`. Case is kept. */
export function foldAccents(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  return text
    .normalize('NFKD')
    .replace(OPTIONAL_MARKS, '')
    .replace(SPECIAL_LETTERS, toPlainLetter)
    .normalize('NFC');
}
