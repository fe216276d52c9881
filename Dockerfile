# `ancha serve` for a team. docs/team.md says how to run it, and what cloud runs need of the engine.
ARG BASE=python:3.13-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git libfaketime \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /source/
COPY ancha /source/ancha
COPY docs /source/docs
COPY vitest /source/vitest
COPY worlds /source/worlds
# The vendors' SDKs come along, since an agent in a sandbox runs on the server's own packages.
RUN pip install --no-cache-dir "/source[examples,cluster]" \
    && rm -rf /source \
    && useradd --create-home --uid 10001 ancha \
    && install --directory --owner ancha --mode 700 /data

USER ancha
ENV ANCHA_DATA=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["ancha"]
CMD ["serve", "--host", "0.0.0.0", "--behind-proxy"]
