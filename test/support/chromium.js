import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cacheFolder, say, withLock } from '../../bin/common.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** Playwright's launch options for the browser in NUNCIO_CHROMIUM, or on PATH, or else for Debian's. */
export async function findChromium(folder = join(cacheFolder(), 'chromium')) {
  const installed =
    process.env.NUNCIO_CHROMIUM ||
    NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((each) => join(each, name))).find(
      existsSync,
    );
  if (installed) return { executablePath: installed };
  const root = join(folder, 'root');
  await withLock(folder, () => existsSync(root) || unpackDebianPackages(folder, root));
  const libraries = ['usr/lib', 'lib']
    .map((each) => join(root, each))
    .filter(existsSync)
    .flatMap((each) =>
      readdirSync(each)
        .filter((name) => name.includes('-linux-'))
        .map((name) => join(each, name)),
    )
    .flatMap((each) => [each, join(each, 'pulseaudio')]);
  return {
    executablePath: join(root, 'usr/lib/chromium/chromium'),
    env: {
      ...process.env,
      LD_LIBRARY_PATH: libraries.join(delimiter),
      // Fontconfig looks for the unpacked fonts under XDG_DATA_HOME.
      XDG_DATA_HOME: join(root, 'usr/share'),
      FONTCONFIG_PATH: [join(root, 'etc/fonts'), '/etc/fonts'].find(existsSync),
    },
  };
}

/** With lists and a cache of its own, apt needs no root. It fetches only what the system lacks. */
function unpackDebianPackages(folder, root) {
  say(`fetching Debian's Chromium into ${folder}`);
  const work = join(folder, 'apt');
  const [lists, archives, draft] = ['lists', 'archives', 'root'].map((name) => join(work, name));
  const options = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${work}`,
    `Dir::Cache::Archives=${archives}`,
    'Debug::NoLocking=1',
  ];
  const apt = (...words) =>
    execFileSync('apt-get', ['-qq', ...options.flatMap((option) => ['-o', option]), ...words], {
      stdio: 'pipe',
    });
  try {
    for (const each of [lists, archives]) mkdirSync(join(each, 'partial'), { recursive: true });
    apt('update');
    apt(
      'install',
      '--download-only',
      '--reinstall',
      '--no-install-recommends',
      'chromium',
      'chromium-common',
      'fonts-liberation',
    );
    for (const name of readdirSync(archives).filter((each) => each.endsWith('.deb')))
      execFileSync('dpkg', ['-x', join(archives, name), draft]);
    renameSync(draft, root);
  } catch (cause) {
    throw new Error(
      'The browser tests need Chromium. Install it ("sudo apt-get install chromium"), or name one in NUNCIO_CHROMIUM.',
      { cause },
    );
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
