import { useEffect, useState } from 'preact/hooks';

export interface Route {
  page: string;
  query: URLSearchParams;
}

function currentRoute(): Route {
  const [page = '', query] = location.hash.replace(/^#\/?/, '').split('?');
  return { page, query: new URLSearchParams(query) };
}

/** `#/audit?peer=bob` is the page `audit` with that query. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}
