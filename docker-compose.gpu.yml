# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
# Needs an NVIDIA driver and the NVIDIA Container Toolkit on the host.

x-gpu: &gpu
  environment:
    SONOPINION_DEVICE: cuda
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

services:
  app: *gpu
  demo: *gpu
  replica: *gpu
  worker: *gpu
