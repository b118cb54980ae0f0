export default function checklist(_input, { vault }) {
  const items = vault.notes.flatMap(({ path, sentences }) =>
    sentences.map((text) => ({ text, source: path })),
  );
  return { items: [...new Map(items.map((item) => [item.text, item])).values()] };
}
