# A Nuncio node, one container for each process. See docs/server.md.
name: nuncio

x-build: &build
  context: .
  dockerfile: infra/Dockerfile
  target: node
  args:
    BASE: ${NUNCIO_BASE:-docker.io/library/node:24-trixie-slim}
    CONDA_BASE: ${NUNCIO_CONDA_BASE:-docker.io/mambaorg/micromamba:2}

x-confined: &confined
  image: ${NUNCIO_IMAGE:-localhost/nuncio}
  pull_policy: never
  user: '1000:1000'
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  tmpfs: ['/tmp:size=64m,mode=1777']
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 5m, max-file: '2' }

# The role's container-init must be process 1, so that the end of a run leaves nothing behind.
x-role: &role
  <<: *confined
  init: false
  healthcheck:
    test: [CMD, test, -e, /tmp/ready]
    interval: 10s
    start_period: 1m

services:
  core:
    <<: *confined
    build: *build
    environment:
      NUNCIO_PEERS_LISTEN: /ip4/0.0.0.0/tcp/4747
      NUNCIO_CONSOLE_LISTEN: 0.0.0.0:${NUNCIO_CONSOLE_PORT:-4748}
      NUNCIO_NOTES: ${NUNCIO_NOTES:-no-notes}
      # The Core downloads the search models. It is the only container that can write them.
      HF_ENDPOINT:
      HTTPS_PROXY:
      HTTP_PROXY:
      NO_PROXY:
    networks: [console]
    ports:
      - 127.0.0.1:${NUNCIO_CONSOLE_PORT:-4748}:${NUNCIO_CONSOLE_PORT:-4748}
    healthcheck:
      test: [CMD, nuncio, health]
      interval: 30s
      start_period: 1m
    volumes:
      - data:/data
      - ${NUNCIO_NOTES:-no-notes}:/vault:ro
      - ${NUNCIO_MODEL:-/dev/null}:/weights.gguf:ro
      - search-models:/models
      - link:/run/link
      - queue:/run/queue:ro
      - orders-diplomat:/run/orders/diplomat
      - orders-vault:/run/orders/vault
      - orders-brain:/run/orders/brain
      - orders-tools:/run/orders/tools
      - orders-valkey:/run/orders/valkey
      - orders-model:/run/orders/model

  diplomat:
    <<: *role
    command: [node, --disable-sigusr1, /app/dist/container-init.js, diplomat]
    networks: [peers]
    ports:
      - ${NUNCIO_PEERS_PORT:-4747}:4747
      - ${NUNCIO_WEBHOOKS_PORT:-127.0.0.1:8787}:8787
      - ${NUNCIO_GUESTS_PORT:-127.0.0.1:4749}:4749
    volumes:
      - orders-diplomat:/run/orders/diplomat:ro
      - link:/run/link:ro

  vault:
    <<: *role
    command: [node, --disable-sigusr1, /app/dist/container-init.js, vault]
    network_mode: none
    volumes:
      - orders-vault:/run/orders/vault:ro
      - queue:/run/queue:ro
      - ${NUNCIO_NOTES:-no-notes}:/vault:ro
      - index:/index
      - search-models:/models:ro

  brain:
    <<: *role
    command: [node, --disable-sigusr1, /app/dist/container-init.js, brain]
    network_mode: none
    volumes:
      - orders-brain:/run/orders/brain:ro
      - queue:/run/queue:ro
      - model:/run/model:ro
      - search-models:/models:ro

  tools:
    <<: *role
    command: [node, --disable-sigusr1, /app/dist/container-init.js, tools]
    network_mode: none
    volumes:
      - orders-tools:/run/orders/tools:ro
      - queue:/run/queue:ro

  valkey:
    <<: *role
    command: [node, --disable-sigusr1, /app/dist/container-init.js, valkey]
    network_mode: none
    volumes:
      - orders-valkey:/run/orders/valkey:ro
      - queue:/run/queue

  model:
    <<: *role
    command: [node, --disable-sigusr1, /app/dist/container-init.js, model]
    profiles: [model]
    image: ${NUNCIO_IMAGE:-localhost/nuncio}-model
    build: { <<: *build, target: model }
    network_mode: none
    volumes:
      - orders-model:/run/orders/model:ro
      - model:/run/model
      - ${NUNCIO_MODEL:-/dev/null}:/weights.gguf:ro

# Two networks, so that the Diplomat has no route to the console.
networks:
  console:
  peers:

volumes:
  # The key, the store and the log. All the others can be thrown away.
  data:
  no-notes:
  index:
  search-models:
  link:
  queue:
  model:
  orders-diplomat:
  orders-vault:
  orders-brain:
  orders-tools:
  orders-valkey:
  orders-model:
