import { inWords } from '../../../../protocol/words.ts';
import dagre from '@dagrejs/dagre';
import type { Graph } from '../../../../protocol/catalog/review.ts';

export interface Point {
  x: number;
  y: number;
}

/** Placed by its centre. */
export interface Box extends Point {
  width: number;
  height: number;
}

export interface Arrow {
  from: string | null;
  to: string;
  path: string;
  label: Box;
  lines: { text: string; isGuard: boolean }[];
}

export interface Layout {
  width: number;
  height: number;
  /** By state, with `null` for "any state". */
  boxes: Map<string | null, Box>;
  arrows: Arrow[];
}

const ANY = '*';
const GUARD_CHARACTERS = 19;
const LINE_HEIGHT = 13;
const LOOP_WIDTH = 24;

function linesOf(transitions: Graph['transitions']): Arrow['lines'] {
  const wrapped = (text: string): string[] =>
    text.match(new RegExp(`\\S.{0,${GUARD_CHARACTERS}}(?=\\s|$)`, 'g')) ?? [];
  return transitions.flatMap(({ event, guard }) => [
    ...(event ? [{ text: event, isGuard: false }] : []),
    ...wrapped(guard ?? '').map((text) => ({ text, isGuard: true })),
  ]);
}

/** Straight at both ends, and rounded at each point between. */
function curveThrough([first, ...rest]: Point[]): string {
  const bends = rest.slice(0, -1).map(({ x, y }, index) => {
    const next = rest[index + 1]!;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  const last = rest.at(-1)!;
  return `M${first!.x},${first!.y} ${bends.join(' ')} L${last.x},${last.y}`;
}

/** Dagre leaves room for a loop to the right of its state. */
function loopBeside({ x, y, width }: Box): string {
  const [edge, reach] = [x + width / 2, x + width / 2 + LOOP_WIDTH * 1.25];
  return `M${edge},${y - 9} C${reach},${y - 22} ${reach},${y + 22} ${edge},${y + 9}`;
}

export function layOut({ states, transitions }: Graph): Layout {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ nodesep: 22, edgesep: 10, ranksep: 48, marginx: 20, marginy: 22 });
  const names = [...states.map(({ name }) => name), ...(transitions.some(({ from }) => !from) ? [null] : [])];
  for (const name of names)
    graph.setNode(name ?? ANY, { width: Math.max(88, inWords(name ?? '').length * 7.8 + 30), height: 34 });
  const joins = [...Map.groupBy(transitions, ({ from, to }) => `${from} ${to}`).values()].map((same) => ({
    from: same[0]!.from,
    to: same[0]!.to,
    lines: linesOf(same),
  }));
  for (const { from, to, lines } of joins) {
    const width = Math.max(0, ...lines.map(({ text }) => text.length * 5.9 + 8));
    graph.setEdge(from ?? ANY, to, { width, height: lines.length * LINE_HEIGHT + 4, labelpos: 'c' });
  }
  dagre.layout(graph);

  const boxes = new Map(names.map((name) => [name, graph.node(name ?? ANY) as Box]));
  const arrows = joins.map((join) => {
    const { points, x, y, width, height } = graph.edge(join.from ?? ANY, join.to) as Box & {
      points: Point[];
    };
    if (join.from !== join.to) return { ...join, label: { x, y, width, height }, path: curveThrough(points) };
    const box = boxes.get(join.to)!;
    const label = { x: box.x + (box.width + width) / 2 + LOOP_WIDTH, y: box.y, width, height };
    return { ...join, label, path: loopBeside(box) };
  });
  const { width, height } = graph.graph() as Box;
  return { width, height, boxes, arrows };
}
