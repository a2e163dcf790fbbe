# PostgreSQL, the bot and two workers on one Docker host. See docs/install.md.
# Beside this file, put a bobbin.json5 (`{}` will do) and a .env with POSTGRES_PASSWORD, DISCORD_TOKEN and a model key.
name: bobbin

x-bobbin: &bobbin
  build: ..
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
  healthcheck:
    test: node -e "fetch('http://127.0.0.1:$$BOBBIN_HTTP_PORT/healthz').then(({ ok }) => process.exit(+!ok))"
    interval: 10s
    start_period: 60s
  configs:
    - { source: bobbin, target: /home/node/bobbin.json5 }

x-database: &database
  DATABASE_URL: postgres://bobbin:${POSTGRES_PASSWORD:?set it in .env, with letters and digits only}@postgres/bobbin

# Only workers get the model keys, and only the bot gets the token.
x-worker-environment: &worker-environment
  <<: *database
  ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  OPENAI_API_KEY: ${OPENAI_API_KEY:-}
  GEMINI_API_KEY: ${GEMINI_API_KEY:-}
  OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}

x-worker: &worker
  <<: *bobbin
  command: worker
  # The sandbox needs user namespaces and a /proc of its own, which Docker's defaults forbid.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  # A worker gives its running turns 60 seconds.
  stop_grace_period: 75s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: bobbin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U bobbin
      interval: 2s
      retries: 30

  bot:
    <<: *bobbin
    command: start
    # Discord resets the token of a bot that logs in without end.
    restart: on-failure:10
    environment:
      <<: *database
      DISCORD_TOKEN: ${DISCORD_TOKEN:?set it in .env}

  left:
    <<: *worker
    environment: { <<: *worker-environment, BOBBIN_WORKER: left }
    volumes: [left:/home/node]

  right:
    <<: *worker
    environment: { <<: *worker-environment, BOBBIN_WORKER: right }
    volumes: [right:/home/node]

configs:
  bobbin: { file: bobbin.json5 }

volumes: { postgres: {}, left: {}, right: {} }
