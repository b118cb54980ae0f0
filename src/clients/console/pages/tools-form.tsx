import type { JSX } from 'preact';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { ToolSummary } from '../../../protocol/catalog/tools.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Manifest } from '../../../protocol/tools.ts';
import { Form } from '../components/form.tsx';
import { call } from '../lib/rpc.ts';
import { requireNewName } from './agents-choices.ts';

export type Source = Output<'tools.show'>;

const EXAMPLE = {
  code: 'export default (input, { vault }) => vault.notes[0]?.sentences[0] ?? null;\n',
  manifest: {
    description: undefined,
    input: { type: 'object', properties: { topic: { type: 'string' } }, required: ['topic'] },
    output: { type: ['string', 'null'] },
    capabilities: { vault: [{ name: 'notes', query: '{topic}', passages: 1 }] },
  },
};

/** The form's fields are the manifest's. A place inside one stays in the message. */
function atItsField({ code, message, hint }: NuncioError): never {
  const text = message.replace(
    /^manifest\.(?:capabilities\.)?(\w+)(?:\.([^:]+))?: /,
    (_all, field: string, place?: string) => `${field}: ${place ? `"${place}" ` : ''}`,
  );
  throw new NuncioError(code, text, hint);
}

export function ToolForm({
  source,
  others = [],
  onDone,
}: {
  source?: Source;
  others?: ToolSummary[];
  onDone: () => void;
}): JSX.Element {
  const { manifest, code } = source ?? EXAMPLE;
  const save = async ({ code: typed = '', vault, ...rest }: Record<string, string>): Promise<void> => {
    requireNewName(rest['name']!, others);
    const drafted = { ...rest, capabilities: { vault: vault ?? [] } } as unknown as Manifest;
    await call('tools.add', { manifest: drafted, code: typed }).catch(atItsField);
    onDone();
  };
  const schema = { type: 'json', isRequired: true, help: 'As a JSON Schema. {} takes anything.' } as const;
  return (
    <div class="tool-form">
      <Form
        submit="Save"
        fixed={source ? { name: source.tool.name } : {}}
        onSubmit={save}
        fields={{
          name: { isRequired: true, autofocus: true },
          description: { isRequired: true, initial: manifest.description },
          code: {
            type: 'long',
            isRequired: true,
            initial: code,
            help: 'A JavaScript module whose default export is the tool. It has no imports, files or network.',
          },
          input: { ...schema, initial: manifest.input },
          output: { ...schema, initial: manifest.output },
          vault: {
            type: 'json',
            label: 'Searches of the vault',
            initial: manifest.capabilities.vault,
            help: 'The code gets the passages of each as vault.NAME. {topic} stands for that field of the input.',
          },
        }}
      >
        {source && (
          <p class="muted">
            A change disables it until you enable it again. Its rules stay, and hold for the new code.
          </p>
        )}
      </Form>
    </div>
  );
}
