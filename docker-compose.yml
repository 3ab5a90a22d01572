# Made by `transcipher deploy compose --parties 3`. docs/how-to/deployment.md lists the variables that it reads.
#
#   docker compose up                             then open http://localhost:8080/
#   COMPOSE_PROFILES=wan docker compose up        with delay between the parties
#   COMPOSE_PROFILES=mp-spdz docker compose up    on MP-SPDZ: its release, or the one at $MP_SPDZ_HOME
x-common: &common
  image: ${TRANSCIPHER_IMAGE:-transcipher:local}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: '2'}
services:
  provision:
    <<: *common
    build:
      context: .
      args: [BASE_IMAGE]
    command: transcipher deploy volumes /configs/deployment/demo.yaml --out /deployment --parties 3 --profiles=${COMPOSE_PROFILES:-}
      --protocol ${TRANSCIPHER_PROTOCOL:-replicated-ring}
    volumes: ['enroller:/deployment/enroller', 'broker:/deployment/broker', 'devices:/deployment/devices', 'owner:/deployment/owner',
      'party-0:/deployment/party-0', 'party-1:/deployment/party-1', 'party-2:/deployment/party-2', '${MP_SPDZ_HOME:-mp-spdz}:/opt/mp-spdz']
    networks: [download]
  broker:
    <<: *common
    command: mosquitto -c mosquitto.conf
    working_dir: /deployment/broker
    volumes: ['broker:/deployment/broker']
    networks: [mqtt]
    restart: unless-stopped
    healthcheck:
      test: [CMD, grep, -q, ':22B3 00000000:0000 0A', /proc/net/tcp]
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
    depends_on:
      provision: {condition: service_completed_successfully}
  party-0:
    <<: *common
    command: transcipher party --config party.yaml
    working_dir: /deployment/party-0
    volumes: ['party-0:/deployment/party-0', '${MP_SPDZ_HOME:-mp-spdz}:/opt/mp-spdz:ro']
    networks: [mqtt, mpc]
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, -fsS, 'http://127.0.0.1:7002/health']
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
    depends_on:
      provision: {condition: service_completed_successfully}
      broker: {condition: service_healthy}
    environment: {PROFILES: '${COMPOSE_PROFILES:-}', PROTOCOL: '${TRANSCIPHER_PROTOCOL:-replicated-ring}', TRANSCIPHER_CACHE: /deployment/party-0/cache}
    init: true
  party-1:
    <<: *common
    command: transcipher party --config party.yaml
    working_dir: /deployment/party-1
    volumes: ['party-1:/deployment/party-1', '${MP_SPDZ_HOME:-mp-spdz}:/opt/mp-spdz:ro']
    networks: [mqtt, mpc]
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, -fsS, 'http://127.0.0.1:7002/health']
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
    depends_on:
      provision: {condition: service_completed_successfully}
      broker: {condition: service_healthy}
    environment: {PROFILES: '${COMPOSE_PROFILES:-}', PROTOCOL: '${TRANSCIPHER_PROTOCOL:-replicated-ring}', TRANSCIPHER_CACHE: /deployment/party-1/cache}
    init: true
  party-2:
    <<: *common
    command: transcipher party --config party.yaml
    working_dir: /deployment/party-2
    volumes: ['party-2:/deployment/party-2', '${MP_SPDZ_HOME:-mp-spdz}:/opt/mp-spdz:ro']
    networks: [mqtt, mpc]
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, -fsS, 'http://127.0.0.1:7002/health']
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
    depends_on:
      provision: {condition: service_completed_successfully}
      broker: {condition: service_healthy}
    environment: {PROFILES: '${COMPOSE_PROFILES:-}', PROTOCOL: '${TRANSCIPHER_PROTOCOL:-replicated-ring}', TRANSCIPHER_CACHE: /deployment/party-2/cache}
    init: true
  owner:
    <<: *common
    command: transcipher deploy owner --config owner.yaml
    working_dir: /deployment/owner
    volumes: ['owner:/deployment/owner']
    networks: [mqtt, browser]
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, -fsS, 'http://127.0.0.1:8080/health']
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
    depends_on:
      provision: {condition: service_completed_successfully}
      broker: {condition: service_healthy}
    ports: ['127.0.0.1:${TRANSCIPHER_PORT:-8080}:8080']
  meters:
    <<: *common
    command: transcipher deploy meters --config meters.yaml --status 127.0.0.1:8080
    working_dir: /deployment/devices
    volumes: ['devices:/deployment/devices']
    networks: [mqtt]
    restart: unless-stopped
    healthcheck:
      test: [CMD, curl, -fsS, 'http://127.0.0.1:8080/health']
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
    depends_on:
      provision: {condition: service_completed_successfully}
      owner: {condition: service_healthy}
      party-0: {condition: service_healthy}
      party-1: {condition: service_healthy}
      party-2: {condition: service_healthy}
  enroller:
    <<: *common
    profiles: [enroller]
    working_dir: /deployment/enroller
    volumes: ['enroller:/deployment/enroller']
    networks: [mqtt]
    environment: {XDG_STATE_HOME: /deployment/enroller/state}
  wan-0:
    <<: *common
    profiles: [wan]
    command: [sh, -c, 'case "${COMPOSE_PROFILES:-}" in *wan*) ;; *) echo ''start this profile with COMPOSE_PROFILES=wan,
        not --profile'' >&2; exit 2;; esac; python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40} --listen
        0.0.0.0:7000 --to party-0:7000 & exec python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40}
        --listen 0.0.0.0:7001 --to party-0:7001']
    init: true
    networks: [mpc]
    healthcheck:
      test: [CMD, grep, -q, ':1B59 00000000:0000 0A', /proc/net/tcp]
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
  wan-1:
    <<: *common
    profiles: [wan]
    command: [sh, -c, 'case "${COMPOSE_PROFILES:-}" in *wan*) ;; *) echo ''start this profile with COMPOSE_PROFILES=wan,
        not --profile'' >&2; exit 2;; esac; python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40} --listen
        0.0.0.0:7000 --to party-1:7000 & exec python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40}
        --listen 0.0.0.0:7001 --to party-1:7001']
    init: true
    networks: [mpc]
    healthcheck:
      test: [CMD, grep, -q, ':1B59 00000000:0000 0A', /proc/net/tcp]
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
  wan-2:
    <<: *common
    profiles: [wan]
    command: [sh, -c, 'case "${COMPOSE_PROFILES:-}" in *wan*) ;; *) echo ''start this profile with COMPOSE_PROFILES=wan,
        not --profile'' >&2; exit 2;; esac; python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40} --listen
        0.0.0.0:7000 --to party-2:7000 & exec python -m harness.network.relay --network ${TRANSCIPHER_NETWORK:-wan-40}
        --listen 0.0.0.0:7001 --to party-2:7001']
    init: true
    networks: [mpc]
    healthcheck:
      test: [CMD, grep, -q, ':1B59 00000000:0000 0A', /proc/net/tcp]
      interval: 5s
      timeout: 10s
      retries: 3
      start_period: 120s
  mp-spdz:
    <<: *common
    profiles: [mp-spdz]
    command: [sh, -c, 'case "${COMPOSE_PROFILES:-}" in *mp-spdz*) ;; *) echo ''start this profile with COMPOSE_PROFILES=mp-spdz,
        not --profile'' >&2; exit 2;; esac; transcipher mp-spdz check']
    init: true
    volumes: ['${MP_SPDZ_HOME:-mp-spdz}:/opt/mp-spdz:ro']
    network_mode: none
    depends_on:
      provision: {condition: service_completed_successfully}
networks:
  mqtt: {internal: true}
  mpc: {internal: true}
  browser: {}
  download: {}
volumes:
  enroller: {}
  broker: {}
  devices: {}
  owner: {}
  party-0: {}
  party-1: {}
  party-2: {}
  mp-spdz: {}
