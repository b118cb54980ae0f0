import type { JSX } from 'preact';
import { useState, useEffect } from 'preact/hooks';
import type { Output } from '../../../../protocol/catalog/catalog.ts';
import type { Trace, MachineName } from '../../../../protocol/catalog/review.ts';
import { inWords } from '../../../../protocol/words.ts';
import { Page, Table } from '../../components/layout.tsx';
import { Text } from '../../components/text.tsx';
import { useCall } from '../../lib/rpc.ts';
import { someOf } from '../audit-entry.tsx';
import { Diagram } from './diagram.tsx';
import { Matrix } from './matrix.tsx';
import { Problem } from '../../components/problem.tsx';
import { Questions, wentThrough } from './questions.tsx';

type Machine = Output<'review.machines'>['machines'][number];

function Answer({ trace, peer }: { trace: Trace; peer: string | null }): JSX.Element {
  const { answer, reasons, documents, rules, standingRules } = trace;
  const ruleIn = (reason: string): string | undefined =>
    standingRules.find((id) => reason.includes(` ${id.split(':').at(-1)}: `));
  return (
    <div class="verdict">
      {answer.map((line) => (
        <p key={line}>
          <Text>{line}</Text>
        </p>
      ))}
      {documents.length > 0 && (
        <small>
          <Text>{someOf(documents)}</Text>
        </small>
      )}
      {reasons.length > 0 && <h3>Why</h3>}
      {reasons.map((reason) => (
        <p key={reason}>
          <Text>{reason}</Text>{' '}
          {ruleIn(reason) && <a href={`#/rules?rule=${ruleIn(reason)}`}>Show the rule</a>}
        </p>
      ))}
      {peer && <a href={`#/vault?as=${peer}`}>See the vault as they do</a>}
      {!peer && rules.includes('limit:ceiling') && <a href="#/vault">See the labels</a>}
      {rules.some((id) => id.startsWith('default:')) && <a href="#/rules">Add a rule</a>}
    </div>
  );
}

function Steps({ states, machine }: { states: string[]; machine: Machine }): JSX.Element {
  return (
    <details>
      <summary>Step by step</summary>
      <ol class="steps">
        {states.map((name, index) => (
          <li key={index}>
            <b>{inWords(name)}</b>
            <small>{machine.states.find((state) => state.name === name)?.description}</small>
          </li>
        ))}
      </ol>
    </details>
  );
}

function InWords({ machine }: { machine: Machine }): JSX.Element {
  const waysOut = (name: string, isFinal: boolean): string[] =>
    machine.transitions
      .filter(({ from }) => from === name || (from === null && !isFinal))
      .map(
        ({ to, event, guard }) =>
          `${[event || 'at once', guard].filter(Boolean).join(', ')}: to ${inWords(to)}`,
      );
  return (
    <details>
      <summary>This machine in words</summary>
      <Table
        rows={machine.states}
        columns={{
          State: ({ name }) => inWords(name),
          Count: ({ name }) => machine.counts[name] ?? 0,
          Meaning: ({ description }) => description,
          Next: ({ name, isFinal }) =>
            isFinal ? 'It ends here.' : waysOut(name, isFinal).map((way) => <p key={way}>{way}</p>),
        }}
      />
    </details>
  );
}

export function Policy({ query }: { query: URLSearchParams }): JSX.Element {
  const [madeUp, setMadeUp] = useState<Trace>();
  const requests = useCall('review.latest', {}).data?.requests;
  const peers = useCall('peers.list', {}).data?.peers;
  // Asked nothing, it answers the likeliest question, which then holds still while new requests come.
  useEffect(() => {
    if (query.size > 0 || !requests || !peers) return;
    const refused =
      requests.find(({ outcome }) => outcome === 'refused') ?? requests.find((each) => !wentThrough(each));
    const likeliest = refused ? `record=${refused.sequence}` : peers[0] && `peer=${peers[0].id}`;
    if (likeliest) location.replace(`#/policy?${likeliest}`);
  }, [query, requests, peers]);
  const [sequence, peer] = [query.get('record'), query.get('peer')];
  const access = useCall('review.peer', peer ? { peer } : undefined);
  const { data, error } = useCall('review.machines', {});
  const recorded = useCall('review.record', sequence ? { sequence: Number(sequence) } : undefined);
  const [shown, setShown] = useState<MachineName>('request');
  const trace = sequence ? recorded.data : peer ? access.data : madeUp;
  useEffect(() => setShown((before) => trace?.machine ?? before), [trace?.machine, sequence, peer, madeUp]);

  const machineNamed = (name: MachineName | null): Machine | undefined =>
    data?.machines.find((each) => each.name === name);
  const machine = machineNamed(shown);
  const showMadeUp = (next: Trace): void => {
    setMadeUp(next);
    location.hash = '#/policy?made-up';
  };
  const traced = machineNamed(trace?.machine ?? null);
  return (
    <Page
      title="Policy"
      lead="Why a request goes the way it does, and who can get what. Asking here sends and changes nothing."
    >
      <Questions
        requests={requests ?? []}
        peers={peers ?? []}
        record={sequence}
        peer={peer}
        onTrace={showMadeUp}
      />
      <Problem error={error ?? recorded.error ?? access.error} />
      <section class="panel stack" aria-label="State machines">
        <div class="machine-names" role="group" aria-label="Machine">
          {data?.machines.map(({ name }) => (
            <button key={name} type="button" aria-pressed={name === shown} onClick={() => setShown(name)}>
              {name}
            </button>
          ))}
        </div>
        <div class="machine">
          {machine && (
            <Diagram key={machine.name} graph={machine} path={trace?.machine === shown ? trace.states : []} />
          )}
          <div class="trace stack" role="status">
            {trace ? (
              <>
                <h2>
                  <Text>{trace.title}</Text>
                </h2>
                <Answer trace={trace} peer={peer} />
                {traced && <Steps states={trace.states} machine={traced} />}
              </>
            ) : (
              <p class="muted">
                Choose a question above. Its answer comes here, and its path lights up in the machine.
              </p>
            )}
          </div>
        </div>
        {machine && (
          <>
            <small>
              {machine.description} It starts at the dot and ends at a round state. The numbers count{' '}
              {machine.counted}.
            </small>
            <InWords machine={machine} />
          </>
        )}
      </section>
      <Matrix />
    </Page>
  );
}
