FROM python:3.11-slim

# "cpu", or "cuda" for a GPU worker. PyPI's torch brings several GB of CUDA libraries.
ARG TORCH=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
WORKDIR /src
COPY constraints.txt ./
RUN if [ "$TORCH" = cuda ]; then pip install torch; \
    else pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch; fi

COPY pyproject.toml README.md LICENSE ./
COPY labeling labeling
COPY sslcore sslcore
COPY workers workers
RUN pip install . \
    && useradd --create-home --uid 1000 fewlabel \
    && install -d -m 700 -o fewlabel -g fewlabel /data

USER 1000
WORKDIR /data
VOLUME /data
ENV FEWLABEL_HOME=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["fewlabel", "serve", "--host", "0.0.0.0"]
