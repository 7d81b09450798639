# docker compose up            the service and PostgreSQL, on http://127.0.0.1:8000
# docker compose up demo       a service on :8001, connected to an Orthanc PACS on :8042
# docker compose up cluster    two replicas and two workers behind a balancer, on :8080
#
# Each of the three keeps a record of its own.
# Further SONOPINION_* settings go in a file named .env beside this one.

name: sonopinion

x-sonopinion: &sonopinion
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false

x-after-secrets: &after-secrets
  restart: unless-stopped
  depends_on:
    secrets:
      condition: service_completed_successfully

x-postgres: &postgres
  <<: *after-secrets
  image: postgres:15-bookworm
  # Its own error messages would otherwise quote rows and statements.
  command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
  shm_size: 256mb
  environment:
    POSTGRES_USER: sonopinion
    POSTGRES_PASSWORD_FILE: /secrets/postgres
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, sonopinion]
    interval: 3s
    retries: 40

x-in-cluster: &in-cluster
  <<: *sonopinion
  profiles: [cluster]
  environment:
    SONOPINION_SECRETS_DIR: /secrets/cluster
    SONOPINION_S3_ENDPOINT: http://store:8333
    SONOPINION_S3_BUCKET: images
    SONOPINION_S3_ACCESS_KEY: sonopinion
    SONOPINION_PUBLIC_URL: ${SONOPINION_PUBLIC_URL:-http://127.0.0.1:8080}
    # Replicas publish no port, so callers reach them only through the balancer.
    SONOPINION_TRUSTED_PROXIES: "*"
  volumes: ["secrets:/secrets:ro", "cluster-bundles:/data/bundles"]
  depends_on:
    cluster-postgres:
      condition: service_healthy
    store:
      condition: service_healthy
    queue:
      condition: service_started
  deploy:
    replicas: 2

services:
  app:
    <<: *sonopinion
    environment:
      SONOPINION_SECRETS_DIR: /secrets/app
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["secrets:/secrets:ro", "data:/data"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    <<: *postgres
    volumes: ["secrets:/secrets:ro", "postgres:/var/lib/postgresql/data"]

  # Makes each password once, and writes it in the form that each program reads.
  secrets:
    image: postgres:15-bookworm
    network_mode: none
    working_dir: /secrets
    volumes: ["secrets:/secrets"]
    entrypoint:
      - bash
      - -euc
      - |
        for name in postgres queue store orthanc; do
          [[ -s $$name ]] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > $$name
        done
        mkdir -p app cluster orthanc.d
        login="postgresql://sonopinion:$$(<postgres)"
        echo "$$login@postgres/sonopinion" > app/sonopinion_database_url
        echo "$$login@cluster-postgres/sonopinion" > cluster/sonopinion_database_url
        echo "redis://:$$(<queue)@queue" > cluster/sonopinion_queue_url
        cp store cluster/sonopinion_s3_secret_key
        echo "requirepass $$(<queue)" > redis.conf
        cat > store.json <<END
        {"identities": [{"name": "sonopinion", "actions": ["Read", "Write", "List"],
          "credentials": [{"accessKey": "sonopinion", "secretKey": "$$(<store)"}]}]}
        END
        cat > orthanc.d/orthanc.json <<END
        {"Name": "Demo PACS", "DicomAet": "ORTHANC", "DicomPort": 4242,
         "StorageDirectory": "/var/lib/orthanc/db-v6", "Plugins": ["/usr/share/orthanc/plugins"],
         "RemoteAccessAllowed": true, "AuthenticationEnabled": true,
         "RegisteredUsers": {"orthanc": "$$(<orthanc)"},
         "DicomModalities": {"sonopinion": ["SONOPINION", "demo", 11112]}}
        END
        sync

  demo:
    <<: *sonopinion
    profiles: [demo]
    env_file: []
    environment:
      SONOPINION_PUBLIC_URL: http://127.0.0.1:8001
      SONOPINION_DICOM_CONNECTIONS: >-
        [{"name": "Orthanc", "protocol": "dimse", "ae_title": "ORTHANC", "host": "orthanc",
          "port": 4242, "may_send": true, "may_query": true, "results": "signed"}]
    ports: ["127.0.0.1:8001:8000"]
    volumes: ["demo:/data"]
    depends_on: [orthanc]

  orthanc:
    <<: *after-secrets
    profiles: [demo]
    build:
      dockerfile_inline: |
        FROM debian:bookworm-slim
        RUN apt-get update \
            && apt-get install --yes --no-install-recommends orthanc orthanc-dicomweb \
            && install --directory --owner orthanc /var/lib/orthanc \
            && rm --recursive /var/lib/apt/lists
        USER orthanc
    command: [/usr/sbin/Orthanc, /secrets/orthanc.d]
    ports: ["127.0.0.1:8042:8042", "127.0.0.1:4242:4242"]
    volumes: ["secrets:/secrets:ro", "orthanc:/var/lib/orthanc"]

  cluster:
    profiles: [cluster]
    image: haproxy:2.8
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    configs:
      - source: balancer
        target: /usr/local/etc/haproxy/haproxy.cfg
    depends_on: [replica, worker]

  replica:
    <<: *in-cluster

  worker:
    <<: *in-cluster
    command: [sonopinion, worker]
    healthcheck:
      disable: true

  cluster-postgres:
    <<: *postgres
    profiles: [cluster]
    volumes: ["secrets:/secrets:ro", "cluster-postgres:/var/lib/postgresql/data"]

  # Holds nothing that matters: workers refill it from the database.
  queue:
    <<: *after-secrets
    profiles: [cluster]
    image: redis:7.2
    command: [redis-server, /secrets/redis.conf, --save, ""]
    volumes: ["secrets:/secrets:ro"]

  store:
    <<: *after-secrets
    profiles: [cluster]
    image: chrislusf/seaweedfs:4.18
    # Only its S3 port asks for a key, so its other ports stay inside the container.
    entrypoint:
      - weed
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/secrets/store.json
    volumes: ["secrets:/secrets:ro", "store:/data"]
    # Healthy once the bucket exists and is set to sync each write to the disk.
    healthcheck:
      test:
        - CMD-SHELL
        - |
          ask() { echo "$$1" | weed shell -master=127.0.0.1:9333; }
          ask s3.bucket.list | grep -q images && exit
          ask 'fs.configure -locationPrefix=/buckets/ -fsync -apply' | grep -q 'fsync.*true' &&
            ask 's3.bucket.create -name images'
          exit 1
      interval: 10s
      timeout: 20s
      start_period: 2m

configs:
  balancer:
    # It keeps no log, because addresses hold what people searched for.
    content: |
      defaults
        mode http
        timeout connect 5s
        timeout client 2m
        timeout server 10m
        option redispatch
      resolvers docker
        parse-resolv-conf
      listen web
        bind :8080
        balance leastconn
        http-request set-header X-Forwarded-For %[src]
        option httpchk GET /readyz
        server-template replica 16 replica:8000 check resolvers docker init-addr none

volumes:
  secrets:
  data:
  postgres:
  demo:
  orthanc:
  cluster-bundles:
  cluster-postgres:
  store:
