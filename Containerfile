# Any Debian-like base with Python 3.11 or newer and its venv module will do.
ARG BASE=python:3.11-slim

FROM ${BASE}
ENV PATH=/opt/vakra/bin:$PATH \
    HOME=/tmp \
    HF_HOME=/opt/models \
    VAKRA_CONTAINER=1 \
    VAKRA_DATA=/data \
    VAKRA_TRACES=/traces

# `vakra-domains import` fetches the benchmark's tools with git.
RUN apt-get update --quiet=2 \
    && apt-get install --quiet=2 --yes --no-install-recommends git \
    && rm -r /var/lib/apt/lists/* \
    && apt-get clean

COPY . /source
# One layer, so that the installer and the caches leave nothing in the image.
# The system's certificates and plain HTTPS let the downloads through a company's proxy.
# Importing compiles just the modules that a start needs; all of them would take far more room.
# The container may be run as any user, and Chroma writes even when it reads, so /data is open.
RUN export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt HF_HUB_DISABLE_XET=1 \
    && python3 -m venv /tmp/installer \
    && /tmp/installer/bin/pip install --quiet --no-cache-dir --constraint /source/requirements.lock uv \
    && python3 -m venv --without-pip /opt/vakra \
    && /tmp/installer/bin/uv pip install --quiet --no-cache \
        --python /opt/vakra/bin/python --constraint /source/requirements.lock /source \
    && python -c "from domains.catalog import open_domain; open_domain('european_football').index" \
    && python -c "import evaluator.cli, jsonschema, mcp_server.cli, mcp_server.http.listen, sqlite_utils" \
    && useradd --uid 1000 --no-create-home --home-dir /tmp vakra \
    && mkdir /traces \
    && chmod -R a+rX /opt/models \
    && chmod -R a+rwX /data /traces \
    && rm -r /source \
    && find /tmp -mindepth 1 -delete

USER 1000:1000
WORKDIR /traces
VOLUME /data /traces
EXPOSE 8000
ENTRYPOINT ["vakra-mcp"]
CMD ["--domain", "european_football"]
