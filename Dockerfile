# One image for every service: `serve gate`, `serve retry`, `serve tailor`, `serve recall`, `migrate`.
ARG PYTHON_IMAGE=python:3.11-slim
ARG EMBEDDER=Xenova/all-MiniLM-L6-v2

FROM ${PYTHON_IMAGE} AS build
RUN pip install --no-cache-dir "uv==0.13.*"
ENV UV_PROJECT_ENVIRONMENT=/opt/trueloom UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
WORKDIR /source

# The dependencies come first, so that a change of code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY README.md ./
COPY services services
RUN uv sync --locked --no-dev --no-editable

# The model is baked in, so that a pod starts without the internet.
ARG EMBEDDER
RUN HF_HOME=/opt/models ORT_DISABLE_TELEMETRY=1 /opt/trueloom/bin/python -c \
    "from trueloom.search.encoder import files_named; files_named('${EMBEDDER}')" \
    && chmod -R a+rX /opt/models

FROM ${PYTHON_IMAGE}
ARG EMBEDDER
COPY --from=build /opt/trueloom /opt/trueloom
COPY --from=build /opt/models /opt/models
# OpenBLAS would start a thread for each core of the node, not of the pod.
ENV PATH=/opt/trueloom/bin:${PATH} \
    HF_HOME=/opt/models \
    OPENBLAS_NUM_THREADS=1 \
    ORT_DISABLE_TELEMETRY=1 \
    TRUELOOM_EMBEDDER=${EMBEDDER} \
    TRUELOOM_HOST=0.0.0.0
USER 10001:10001
EXPOSE 7447 9464
ENTRYPOINT ["trueloom"]
CMD ["--help"]
