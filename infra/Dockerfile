# Debian 13 with Node 24.
ARG BASE=docker.io/library/node:24-trixie-slim
# Any image with micromamba. Only the model's image uses it.
ARG CONDA_BASE=docker.io/mambaorg/micromamba:2

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund --cache /tmp/npm && rm -rf /tmp/npm
COPY . .
# dist/ holds the native packages too, so the image needs no other.
RUN node --input-type=module -e "await (await import('./scripts/build/stamp.js')).ensureBuilt()" \
 && mkdir /built \
 && cp -r dist package.json LICENSE /built/ \
 && chmod -R a+rX /built

FROM ${BASE} AS system
RUN apt-get update \
 && apt-get install --yes --no-install-recommends valkey-server poppler-utils tesseract-ocr \
      tesseract-ocr-deu tesseract-ocr-fra tesseract-ocr-spa tesseract-ocr-ita tesseract-ocr-chi-sim tesseract-ocr-chi-tra \
 && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it is mounted on.
# What the Core hands a role, its queue password included, stays in /tmp, which is memory.
RUN install -d -o 1000 -g 1000 -m 700 /data /index /models /vault /run/link /run/queue /run/model \
      /run/orders/diplomat /run/orders/vault /run/orders/brain /run/orders/tools /run/orders/valkey /run/orders/model \
 && ln -s /tmp/settings.json /run/settings.json \
 && ln -s /tmp/valkey.conf /run/valkey.conf
COPY infra/nuncio.sh /usr/local/bin/nuncio
RUN sed -i 's/\r$//' /usr/local/bin/nuncio && chmod 755 /usr/local/bin/nuncio
ENV NUNCIO_CONTAINERS=1 NUNCIO_HOME=/data HOME=/tmp
ENTRYPOINT []
CMD ["nuncio", "up"]

FROM system AS node
COPY --from=build /built /app
USER 1000:1000

FROM ${CONDA_BASE} AS llama
USER root
COPY infra/toolchain.json /tmp/
RUN version=$(sed -n 's/.*"llama.cpp": "\([^"]*\)".*/\1/p' /tmp/toolchain.json) \
 && micromamba create --yes --quiet --prefix /opt/llama --always-copy \
      --override-channels --channel conda-forge "llama.cpp=$version=cpu*" \
 && micromamba clean --all --force-pkgs-dirs --yes

FROM system AS model
COPY --from=llama /opt/llama /opt/llama
COPY --from=build /built /app
USER 1000:1000
