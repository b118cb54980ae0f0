import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fetchOnce } from '../../bin/toolchain.js';

/** A phone's browser of its own. `problems` gathers what its pages throw, block or ask of other hosts. */
export async function openGuest(browser, link) {
  const context = await browser.newContext({
    viewport: { width: 360, height: 640 },
    hasTouch: true,
    isMobile: true,
    // The tests' proxy signs its own certificate.
    ignoreHTTPSErrors: true,
  });
  const problems = [];
  context.on('weberror', (thrown) => problems.push(thrown.error().message));
  context.on(
    'request',
    (request) => new URL(request.url()).origin !== new URL(link).origin && problems.push(request.url()),
  );
  await context.exposeFunction('reportBlocked', (what) => problems.push(what));
  await context.addInitScript(() =>
    addEventListener('securitypolicyviolation', (event) =>
      globalThis.reportBlocked(`${event.violatedDirective} ${event.blockedURI}`),
    ),
  );
  const page = await context.newPage();
  await page.goto(link);
  return { context, page, problems };
}

export const press = (page, name) => page.getByRole('button', { name }).last().click();
export const see = (page, text) => page.getByText(text).last().waitFor();

/** Returns the exchange that the question began. */
export async function ask(page, question) {
  const before = await page.locator('article').count();
  await page.getByRole('textbox').fill(question);
  await page.getByRole('textbox').press('Enter');
  return page.locator('article').nth(before);
}

/** Caddy as the docs set it up, but on loopback and with a certificate of its own making. */
export async function startCaddy(folder, site, target) {
  const file = join(folder, 'Caddyfile');
  const options = [
    'admin off',
    'skip_install_trust',
    'auto_https disable_redirects',
    'default_bind 127.0.0.1',
    'local_certs',
  ];
  writeFileSync(file, `{\n${options.join('\n')}\n}\n${site} {\nreverse_proxy ${target}\n}\n`);
  const caddy = spawn(join(await fetchOnce(['caddy']), 'bin', 'caddy'), ['run', '--config', file], {
    env: { HOME: folder },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  await new Promise((resolve, reject) => {
    caddy.stderr.on('data', (text) => /certificate obtained successfully/.test((log += text)) && resolve());
    caddy.on('exit', () => reject(new Error(log)));
  });
  return { stop: () => Promise.all([once(caddy, 'exit'), caddy.kill('SIGKILL')]) };
}
