import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { lonePatchIn } from '../../src/clients/hook/tool-input.ts';
import { hookCommand, hookGroup } from '../../src/system/agent-settings/hook-entry.ts';
import { SettingsFile } from '../../src/system/agent-settings/settings-file.ts';
import { newFolder } from '../support/folders.js';

const folder = newFolder('nuncio-test');
const path = join(folder, 'settings.json');
const group = hookGroup('claude', hookCommand('claude', '/a b/hook.js', '/home'));
const open = () => new SettingsFile(path, 'PreToolUse');
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  '{"a":1}',
  '{ // note\n  "a": 1\n}',
  '{\n    "hooks": {\n        "Stop": []\n    }\n}\n',
  '{"hooks":{"PreToolUse":[{"hooks":[{"command":"mine"}]}]}}',
])('installing in %j and undoing gives the same bytes', (text) => {
  writeFileSync(path, text);
  const settings = open();
  settings.install(group);
  settings.save();
  expect(open().installed()).toEqual([JSON.stringify(group)]);
  settings.uninstall();
  settings.save();
  expect(readFileSync(path, 'utf8')).toBe(text);
});

test.each(['{"a":', '[]', '{"hooks":[]}', '{"hooks":{},"hooks":{}}'])('%j is refused', (text) => {
  writeFileSync(path, text);
  expect(open).toThrow(expect.objectContaining({ code: 'unusable-output' }));
});

test('a shell command counts as a patch alone only if it can do nothing else', () => {
  const patch = (line) => `*** Begin Patch\n*** Add File: a\n${line}\n*** End Patch`;
  expect(lonePatchIn(`cd web && apply_patch <<'E'\n${patch('+$(x)')}\nE`)).toMatchObject([{ path: 'web/a' }]);
  expect(lonePatchIn(`apply_patch <<E\n${patch('+$(x)')}\nE`)).toBeUndefined();
  expect(lonePatchIn(`apply_patch <<'E'\n${patch('E\nnpm publish')}\nE`)).toBeUndefined();
});
