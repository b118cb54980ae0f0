import { useRef } from 'preact/hooks';

/** The last value that was there, so that a list keeps its place and the focus while more of it loads. */
export function useKept<Value>(value: Value | undefined): Value | undefined {
  const kept = useRef(value);
  if (value !== undefined) kept.current = value;
  return kept.current;
}
