# Gives the GPU trainer the image of isaacgym.Dockerfile, and all of the machine's GPUs:
#   CPU_STAND_INS=0 docker compose -f docker-compose.yml -f infra/isaacgym.compose.yml --profile gpu up --build
services:
  trainer-gpu:
    image: scenemime-isaacgym
    build: !reset null
    pull_policy: never
    shm_size: 2gb  # for NCCL
    deploy:
      resources:
        reservations:
          devices: !override [{driver: nvidia, count: all, capabilities: [gpu]}]
