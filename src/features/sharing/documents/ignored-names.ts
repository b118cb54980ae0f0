const IGNORED: [reason: string, name: RegExp][] = [
  ['hidden', /^\./],
  [
    "an editor's backup or lock file",
    /^~|~$|^#.*#$|\.(?:bak|backup|old|orig|sw[a-p]|wbk|asd)$|___jb_(?:old|tmp)___$/i,
  ],
  ['a temporary file', /\.(?:te?mp|part|partial|crdownload|crswap)$/i],
  [
    'a sync-conflict copy',
    /\.sync-conflict-\d|\([^()]*(?:conflicted copy|case conflict|in konflikt stehende|copie en conflit)[^()]*\)|[_ ]conflict-\d{8}/i,
  ],
  [
    'made by the system',
    /^(?:thumbs\.db|desktop\.ini|icon\r|__macosx|\$recycle\.bin|lost\+found|node_modules|@eadir)$/i,
  ],
];

/** Why a file or folder of this name is left alone. A stray copy of a note would not carry the note's label. */
export function reasonToIgnore(name: string): string | undefined {
  return IGNORED.find(([, pattern]) => pattern.test(name))?.[0];
}
