# The lab, with each part in a container:  docker compose -f docker/compose.yaml up --build
# With two PBXs, two routers and PostgreSQL:  docker compose -f docker/compose.yaml up --build cluster
# docs/lab.md explains the CALLWHEEL_ variables.
name: callwheel-lab

x-lab: &lab
  build: &build
    context: ..
    dockerfile: docker/Dockerfile
    target: lab
    args: &base
      BASE: ${CALLWHEEL_BASE:-debian:trixie-slim}
  init: true
  environment:
    CALLWHEEL_CALLS: ${CALLWHEEL_CALLS-40}
    CALLWHEEL_SOFTPHONES: ${CALLWHEEL_SOFTPHONES:-}
    CALLWHEEL_SIP_PORT: ${CALLWHEEL_SIP_PORT:-5070}
    CALLWHEEL_HTTP_PORT: ${CALLWHEEL_HTTP_PORT:-8574}
  volumes:
    - lab:/var/lib/callwheel
    - ${CALLWHEEL_FILE:-../callwheel/lab/demo.yaml}:/site.yaml:ro
  healthcheck:
    test: [CMD, bash, -c, "read -r -t 2 </dev/tcp/127.0.0.1/5038"]
    <<: &often
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 60s

x-cluster: &cluster
  <<: *lab
  profiles: [cluster]
  environment:
    CALLWHEEL_CALLS: ${CALLWHEEL_CALLS-40}
    CALLWHEEL_CLUSTER: "yes"
  volumes:
    - cluster:/var/lib/callwheel
    - ${CALLWHEEL_FILE:-../callwheel/lab/demo.yaml}:/site.yaml:ro

x-cluster-router: &cluster-router
  profiles: [cluster]
  build: {<<: *build, target: router}
  command: [serve]
  volumes:
    - cluster:/var/lib/callwheel
  healthcheck:
    test: [CMD, callwheel, status, --json]
    <<: *often

services:
  asterisk:
    <<: *lab
    command: [asterisk]
    ports:
      - 127.0.0.1:${CALLWHEEL_SIP_PORT:-5070}:${CALLWHEEL_SIP_PORT:-5070}/udp
      - 127.0.0.1:25000-25099:25000-25099/udp

  router:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: router
      args: *base
    command: [serve]
    # Only so that Compose starts the router anew when the site changes.
    labels:
      site: ${CALLWHEEL_FILE:-demo} ${CALLWHEEL_SOFTPHONES:-}
    depends_on:
      asterisk: {condition: service_healthy}
    volumes:
      - lab:/var/lib/callwheel
    ports:
      - 127.0.0.1:${CALLWHEEL_HTTP_PORT:-8574}:8573
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8573/readyz')"]
      <<: *often

  phones:
    <<: *lab
    command: [phones]
    depends_on:
      router: {condition: service_healthy}

  postgres:
    <<: *cluster
    build: {<<: *build, target: postgres}
    command: [postgres]
    stop_signal: SIGINT
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1]
      <<: *often

  pbx1:
    <<: *cluster
    command: [asterisk]
    depends_on:
      postgres: {condition: service_healthy}

  pbx2:
    <<: *cluster
    command: [second]
    depends_on:
      pbx1: {condition: service_healthy}

  router1:
    <<: *cluster-router
    ports: ["127.0.0.1:8575:8573"]
    depends_on:
      pbx2: {condition: service_healthy}

  router2:
    <<: *cluster-router
    environment:
      CALLWHEEL_CONFIG: /var/lib/callwheel/standby.yaml
    ports: ["127.0.0.1:8576:8573"]
    depends_on:
      router1: {condition: service_healthy}

  # The phones.
  cluster:
    <<: *cluster
    command: [phones]
    depends_on:
      router2: {condition: service_healthy}

volumes:
  cluster:
  lab:
