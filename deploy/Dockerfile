# One image for every worker, Flower, the dashboard and the command. From the project's root:
#   docker build --file deploy/Dockerfile --tag assay .
FROM python:3.14-slim-bookworm AS build

# torch brings its own CUDA libraries, several GB of them. `fleet,dashboard,llm` leaves it out.
ARG EXTRAS=fleet,dashboard,gpu,embeddings,llm,privacy,fluency,wandb,peers
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/assay \
    && /opt/assay/bin/pip install --constraint constraints.txt ".[${EXTRAS}]"

FROM python:3.14-slim-bookworm

# Your own id lets the command write its report into your folder.
ARG USER_ID=1000
RUN useradd --no-log-init --create-home --uid "${USER_ID}" assay \
    && install --directory --owner=assay --group=assay --mode=700 /artifacts /cache /work
COPY --from=build /opt/assay /opt/assay
ENV PATH=/opt/assay/bin:$PATH HF_HOME=/cache/huggingface
USER assay
WORKDIR /work
ENTRYPOINT ["assay"]
CMD ["--help"]
