FROM node:24-bookworm-slim AS build
WORKDIR /opt/bobbin
COPY package.json package-lock.json ./
# Node 24 has SQLite built in, so no dependency needs its install script.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# git, git-lfs and ssh are for projects, Chromium and its fonts for previews, and tini reaps what agents leave behind.
# The rest is the sandbox's.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git git-lfs openssh-client tini bubblewrap ripgrep socat \
    chromium fonts-liberation fonts-noto-color-emoji \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/bobbin
COPY --from=build /opt/bobbin/package.json /opt/bobbin/bobbin.schema.json ./
COPY --from=build /opt/bobbin/node_modules node_modules
COPY --from=build /opt/bobbin/dist dist
COPY --from=build /opt/bobbin/playground/demo/static playground/demo/static

# The one volume holds .env, the config, the data folder and the agents' logins.
USER node
WORKDIR /home/node
VOLUME /home/node
ENV BOBBIN_HTTP_PORT=9464
HEALTHCHECK --start-period=60s CMD node -e "fetch('http://127.0.0.1:$BOBBIN_HTTP_PORT/healthz').then(({ ok }) => process.exit(+!ok))"
ENTRYPOINT ["tini", "--", "node", "/opt/bobbin/dist/bin/bobbin.js"]
CMD ["start"]
