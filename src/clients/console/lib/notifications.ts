import { useEffect, useRef } from 'preact/hooks';
import { useCall } from './rpc.ts';

const permission = (): NotificationPermission =>
  'Notification' in window ? Notification.permission : 'denied';

export const canAskToNotify = (): boolean => permission() === 'default';

/** Takes down the last notification, so that the next one alerts again and none outlasts its cards. */
async function showNotification(isDue: boolean): Promise<void> {
  await navigator.serviceWorker.register('/sw.js');
  const worker = await navigator.serviceWorker.ready;
  for (const shown of await worker.getNotifications()) shown.close();
  // It can be read on a locked screen, so it says nothing of the card.
  const options = { body: 'Something waits for you.', icon: '/icon-192.png', tag: 'inbox' };
  if (isDue) await worker.showNotification('Nuncio', options);
}

/** By ids, since one card can come just as another goes. */
export function useNewCardNotifications(): void {
  const cards = useCall('inbox', permission() === 'granted' ? {} : undefined).data?.items;
  const known = useRef<string[]>(undefined);
  useEffect(() => {
    const before = known.current;
    known.current = cards?.map(({ id }) => id);
    if (!before || !cards) return;
    const isDue = cards.some(({ id }) => !before.includes(id)) && !document.hasFocus();
    if (isDue || (cards.length === 0 && before.length > 0)) void showNotification(isDue);
  }, [cards]);
}
