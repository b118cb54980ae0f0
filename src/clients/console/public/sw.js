// Phones show notifications only through a service worker. It caches nothing, and a tap only opens the inbox.

const INBOX = '/#/inbox';

async function showInbox() {
  const windows = await self.clients.matchAll({ includeUncontrolled: true });
  const open = windows.find(({ url }) => url.endsWith(INBOX));
  await (open ? open.focus() : self.clients.openWindow(INBOX));
}

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(showInbox());
});
