// Finding classes by a few typed letters.

export const wordsOf = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .split(/[\s_\-./]+/)
    .filter(Boolean);

/** A class, made ready for `matching`. */
export const searchable = (each) => ({
  ...each,
  words: wordsOf(each.name),
  about: wordsOf(each.description),
});

/** Those that fit the typed `text`, the best first. */
export function matching(classes, text) {
  const typed = wordsOf(text);
  if (!typed.length) return [];
  return classes
    .map((each) => [fit(each, typed), each])
    .filter(([how]) => how)
    .sort(([a], [b]) => b - a)
    .map(([, each]) => each);
}

/** How well a class fits what was typed: 0 not at all, 1 by its description, 5 by its very name. */
function fit({ words, about }, typed) {
  const [name, text] = [words.join(" "), typed.join(" ")];
  const begin = (some) => typed.every((part) => some.some((word) => word.startsWith(part)));
  if (name === text) return 5;
  if (name.startsWith(text)) return 4;
  if (begin(words)) return 3;
  if (typed.every((part) => name.includes(part))) return 2;
  return begin([...words, ...about]) ? 1 : 0;
}
