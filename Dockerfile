FROM python:3.11-slim

WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY labeling labeling
COPY sslcore sslcore
COPY workers workers
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home fewlabel \
    && install -d -o fewlabel /data

USER fewlabel
WORKDIR /data
ENV FEWLABEL_HOME=/data HF_HOME=/data/models
EXPOSE 8000
CMD ["fewlabel", "serve", "--host", "0.0.0.0"]
