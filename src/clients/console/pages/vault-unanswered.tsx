import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action } from '../components/actions.tsx';
import { Button, Section, Table } from '../components/layout.tsx';
import { count, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

type Question = Output<'unanswered'>['questions'][number];

const QUESTIONS_AT_FIRST = 10;

/** Through the gate, as the last who asked. Nothing is sent. */
function Retry({ question, askers }: Question): JSX.Element {
  const [answer, setAnswer] = useState('');
  const retry = async (): Promise<void> => {
    const trace = await call('review.request', { operation: 'summary.read', peer: askers[0]!.id, question });
    setAnswer([trace.answer[0], ...trace.documents].join(' '));
  };
  return (
    <>
      <Action onAct={retry}>Try it now</Action>
      <p role="status">
        <Text>{answer}</Text>
      </p>
    </>
  );
}

export function Unanswered(): JSX.Element | null {
  const { data, error } = useCall('unanswered', {}, { isLive: false });
  const [limit, setLimit] = useState(QUESTIONS_AT_FIRST);
  const questions = data?.questions ?? [];
  if (questions.length === 0 && !error) return null;
  return (
    <Section
      title="Questions that found nothing"
      lead="Write the answer down in a shared folder, or share the note that has it."
      error={error}
    >
      <Table
        rows={questions.slice(0, limit).map((each) => ({ ...each, id: each.question }))}
        columns={{
          Question: ({ question }) => <Text>{question}</Text>,
          Who: ({ askers }) => <Text>{askers.map(({ name }) => name).join(', ')}</Text>,
          Asked: ({ times, time }) => (
            <>
              {times > 1 && `${count(times, 'time')}, last `}
              <When time={time} />
            </>
          ),
          Action: (question) => <Retry {...question} />,
        }}
      />
      {questions.length > limit && (
        <Button onClick={() => setLimit(Infinity)}>Show all {questions.length}</Button>
      )}
    </Section>
  );
}
