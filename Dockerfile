FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/sonopinion
ENV PATH=/opt/sonopinion/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src

# The libraries first, so that a change to our code doesn't fetch gigabytes again.
COPY pyproject.toml .
RUN python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > requirements.txt \
    && pip install --requirement requirements.txt

COPY . .
ENV SONOPINION_CACHE_DIR=/opt/cache
RUN pip install --no-deps . \
    && sonopinion models pull /opt/backbones \
    && sonopinion models prepare \
    && chmod --recursive a+rX /opt/backbones


FROM python:3.11-slim-bookworm

# For names in scripts that the report's own fonts lack.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-cjk fonts-noto-core \
    && rm --recursive /var/lib/apt/lists
RUN useradd --uid 10001 --home-dir /data --shell /usr/sbin/nologin sonopinion \
    && install --directory --owner sonopinion --mode 700 /data /data/bundles
COPY --from=build /opt/sonopinion /opt/sonopinion
COPY --from=build /opt/backbones /opt/backbones
COPY --from=build --chown=10001 /opt/cache /opt/cache

ENV PATH=/opt/sonopinion/bin:$PATH \
    SONOPINION_BACKBONES=/opt/backbones \
    SONOPINION_CACHE_DIR=/opt/cache \
    SONOPINION_DATA_DIR=/data \
    SONOPINION_HOST=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
    CMD ["python", "-m", "sonopinion.probe"]
CMD ["sonopinion", "serve"]
