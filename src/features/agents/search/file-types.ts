const ENDINGS = new Map(
  Object.entries({
    ts: '.ts .tsx .cts .mts',
    js: '.js .jsx .cjs .mjs .vue',
    py: '.py .pyi',
    go: '.go',
    rust: '.rs',
    java: '.java .jsp .jspx .properties',
    c: '.c .h .H .in .cats',
    css: '.css .scss',
    html: '.htm .html .ejs',
    md: '.md .markdown .mdown .mdwn .mkd .mkdn .mdx',
    json: '.json .lock .sarif',
    yaml: '.yaml .yml',
  }),
);

/** How the names end that ripgrep's types take. Any other type may take any file: `sh` takes `.env`. */
export const endingsOf = (types: string[]): string[] =>
  types.flatMap((type) => ENDINGS.get(type)?.split(' ') ?? ['']);
