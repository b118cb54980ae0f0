// Phones show notifications only through a service worker. It caches nothing, and a tap only opens the inbox.
self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow('/#/inbox'));
});
