import { useEffect, useRef } from 'preact/hooks';

export const canAskToNotify = (): boolean =>
  'Notification' in window && Notification.permission === 'default';

/** A notification can be read on a locked screen, so it says only that something waits. */
async function notify(): Promise<void> {
  if (!('Notification' in window) || Notification.permission !== 'granted') return;
  await navigator.serviceWorker.register('/sw.js');
  await (
    await navigator.serviceWorker.ready
  ).showNotification('Nuncio', { body: 'Something waits for you.', icon: '/icon-192.png', tag: 'inbox' });
}

export function useNewCardNotifications(waiting: number | undefined): void {
  const before = useRef(waiting);
  useEffect(() => {
    if ((waiting ?? 0) > (before.current ?? Infinity) && !document.hasFocus()) void notify();
    before.current = waiting;
  }, [waiting]);
}
