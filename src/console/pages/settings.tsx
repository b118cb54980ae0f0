import type { JSX } from 'preact';
import type { SettingKey } from '../../protocol/settings.ts';
import { Form } from '../components/actions.tsx';
import { Page, Problem, Section } from '../components/layout.tsx';
import { call, useCall } from '../lib/rpc.ts';
import './settings.css';

interface Listed {
  key: string;
  value: unknown;
  description: string;
}

const groupOf = ({ key }: Listed): string =>
  (key.includes('.') ? key.split('.')[0]! : 'node').replace(/^./, (letter) => letter.toUpperCase());

/** The node reads a value from text as it does on the command line. */
function Setting({ setting: { key, value, description } }: { setting: Listed }): JSX.Element {
  const text = Array.isArray(value) ? value.join(', ') : String(value);
  return (
    <div class="setting">
      <Form
        key={text}
        submit="Save"
        isInline
        onSubmit={(given) => call('config.set', { key: key as SettingKey, value: given['value'] })}
      >
        <label class="field">
          <span>
            {key}
            <small>{description}</small>
          </span>
          {typeof value === 'boolean' ? (
            <select name="value">
              {['true', 'false'].map((choice) => (
                <option key={choice} selected={choice === text}>
                  {choice}
                </option>
              ))}
            </select>
          ) : (
            <input name="value" defaultValue={text} autocapitalize="off" />
          )}
        </label>
      </Form>
    </div>
  );
}

export function Settings(): JSX.Element {
  const { data, error } = useCall('config.get', {});
  const settings = data && 'settings' in data ? data.settings : [];
  return (
    <Page title="Settings" lead="A change takes effect at once.">
      <Problem error={error} />
      {[...Map.groupBy(settings, groupOf)].map(([group, members]) => (
        <Section key={group} title={group}>
          {members.map((setting) => (
            <Setting key={setting.key} setting={setting} />
          ))}
        </Section>
      ))}
    </Page>
  );
}
