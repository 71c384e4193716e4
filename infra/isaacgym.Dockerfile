# The CUDA image with your own download of Isaac Gym, whose licence does not let you pass the result on.
#   docker build -t scenemime-cuda --build-arg TORCH=cuda -f infra/Dockerfile .
#   docker build -t scenemime-isaacgym --build-context isaacgym=FOLDER -f infra/isaacgym.Dockerfile .
# FOLDER is the `isaacgym` folder of IsaacGym_Preview_4_Package.tar.gz, from https://developer.nvidia.com/isaac-gym.
FROM python:3.8-slim-bookworm AS python38
COPY --from=isaacgym python /opt/isaacgym
RUN pip install --no-cache-dir 'numpy<1.24' && pip install --no-cache-dir --no-deps -e /opt/isaacgym

FROM scenemime-cuda
COPY --from=python38 /usr/local /opt/python38
COPY --from=python38 --chown=10001 /opt/isaacgym /opt/isaacgym
ENV SCENEMIME_ISAAC_PYTHON=/opt/python38/bin/python3.8 NVIDIA_DRIVER_CAPABILITIES=all
