/** One word for a POSIX shell, whatever it holds. */
export function shellWord(word: string | number | bigint): string {
  const text = String(word);
  return /^[\w.,:/=@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function shellCommand(...words: (string | number | bigint)[]): string {
  return words.map(shellWord).join(" ");
}
