import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Graph } from '../../../../protocol/catalog/review.ts';
import { inWords } from '../../../../protocol/words.ts';
import type { Arrow, Box, Layout } from './layout.ts';

interface DiagramProps {
  graph: Graph & { counts: Record<string, number> };
  /** The states that a traced request went through, in order. */
  path: string[];
}

const rectangleOf = ({ x, y, width, height }: Box): Box => ({
  x: x - width / 2,
  y: y - height / 2,
  width,
  height,
});

function isTaken({ from, to }: Arrow, path: string[]): boolean {
  return path.some(
    (state, index) => index > 0 && state === to && (from === null || path[index - 1] === from),
  );
}

function Label({ arrow: { label, lines }, isLit }: { arrow: Arrow; isLit: boolean }): JSX.Element {
  const lineHeight = (label.height - 4) / lines.length;
  return (
    <g class={isLit ? 'words lit' : 'words'}>
      <rect {...rectangleOf(label)} rx={5} />
      {lines.map(({ text, isGuard }, index) => (
        <text
          key={index}
          class={isGuard ? 'guard' : 'event'}
          x={label.x}
          y={label.y + (index - (lines.length - 1) / 2) * lineHeight}
        >
          {text}
        </text>
      ))}
    </g>
  );
}

function State({ name, box, graph, path }: DiagramProps & { name: string | null; box: Box }): JSX.Element {
  const state = graph.states.find((each) => each.name === name);
  const number = (name && graph.counts[name]) || 0;
  const marks = { any: !state, final: state?.isFinal, lit: path.includes(name!), last: path.at(-1) === name };
  const classes = Object.entries(marks).flatMap(([mark, isSet]) => (isSet ? mark : []));
  const corner = { x: box.x + box.width / 2 - 6, y: box.y - box.height / 2 };
  return (
    <g class={['state', ...classes].join(' ')} data-state={name}>
      <title>{state?.description}</title>
      <rect {...rectangleOf(box)} rx={state?.isFinal ? box.height / 2 : 7} />
      {name === graph.initial && <circle class="start" cx={box.x - box.width / 2} cy={box.y} r={5} />}
      <text x={box.x} y={box.y}>
        {inWords(name ?? 'any state')}
      </text>
      {number > 0 && (
        <g class="count">
          <rect {...rectangleOf({ ...corner, width: 11 + 7 * String(number).length, height: 18 })} rx={9} />
          <text {...corner}>{number}</text>
        </g>
      )}
    </g>
  );
}

/** Give it the machine's name as its key: it is laid out once. */
export function Diagram({ graph, path }: DiagramProps): JSX.Element {
  const [layout, setLayout] = useState<Layout>();
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => void import('./layout.ts').then(({ layOut }) => setLayout(layOut(graph))), []);
  // On a narrow screen the first state would otherwise be out of sight.
  useEffect(() => {
    const { current } = frame;
    const first = layout?.boxes.get(path.at(-1) ?? graph.initial);
    if (current && first)
      current.scrollLeft = (first.x / layout!.width) * current.scrollWidth - current.clientWidth / 2;
  }, [layout, path.join()]);

  const arrows = layout?.arrows.map((arrow) => ({ arrow, isLit: isTaken(arrow, path) })) ?? [];
  const taken = path.length > 0 ? ` The traced path is ${path.join(', ')}.` : '';
  return (
    <div class="diagram" ref={frame} tabIndex={0} role="group" aria-label="Diagram">
      {layout && (
        <svg
          viewBox={`0 0 ${layout.width} ${layout.height}`}
          width={layout.width}
          height={layout.height}
          role="img"
          aria-label={`The ${graph.name} machine.${taken} Its states are listed below.`}
        >
          {['head', 'lit-head'].map((id) => (
            <marker
              key={id}
              id={id}
              viewBox="0 0 10 10"
              refX={9}
              refY={5}
              markerWidth={9}
              markerHeight={9}
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0,0 L10,5 L0,10 L2,5 z" />
            </marker>
          ))}
          {arrows.map(({ arrow, isLit }) => (
            <path
              key={arrow.path}
              class={isLit ? 'arrow lit' : 'arrow'}
              d={arrow.path}
              marker-end={isLit ? 'url(#lit-head)' : 'url(#head)'}
            />
          ))}
          {arrows.map((each) => each.arrow.lines.length > 0 && <Label key={each.arrow.path} {...each} />)}
          {[...layout.boxes].map(([name, box]) => (
            <State key={name} name={name} box={box} graph={graph} path={path} />
          ))}
        </svg>
      )}
    </div>
  );
}
