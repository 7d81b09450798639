FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/sonopinion
ENV PATH=/opt/sonopinion/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src

# The libraries first, so that a change to our code doesn't fetch gigabytes again.
COPY pyproject.toml .
RUN python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > requirements.txt \
    && pip install --requirement requirements.txt

COPY . .
RUN pip install --no-deps . \
    && sonopinion models pull /opt/backbones \
    && chmod --recursive a+rX /opt/backbones


FROM python:3.11-slim-bookworm

RUN useradd --uid 10001 --home-dir /data --shell /usr/sbin/nologin sonopinion \
    && install --directory --owner sonopinion --mode 700 /data /data/bundles
COPY --from=build /opt/sonopinion /opt/sonopinion
COPY --from=build /opt/backbones /opt/backbones

ENV PATH=/opt/sonopinion/bin:$PATH \
    SONOPINION_BACKBONES=/opt/backbones \
    SONOPINION_DATA_DIR=/data \
    SONOPINION_HOST=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

# The first start converts the networks for this processor, which takes a while.
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m \
    CMD ["python", "-m", "sonopinion.probe"]
CMD ["sonopinion", "serve"]
