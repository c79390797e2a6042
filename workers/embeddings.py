"""Sentence embeddings, made a chunk at a time so that rounds get their turn in between."""

from functools import lru_cache

import numpy as np
from django.conf import settings

from labeling import storage
from labeling.models import Dataset, Job
from labeling.services import jobs
from labeling.services.access import locked
from sslcore.features.encoder import EncoderUnavailable, choose_encoder, class_prompt, embed
from workers.corpus import corpus_of

CHUNK = 2_048


def encoder_for(texts: list[str]) -> str | None:
    """None if the operator turned embeddings off."""
    if settings.TEXT_ENCODER.lower() == "none":
        return None
    return settings.TEXT_ENCODER or choose_encoder(texts)


def embeddings_of(dataset: Dataset) -> np.ndarray | None:
    """All of them, or None while they are being made or cannot be."""
    if dataset.kind != Dataset.Kind.TEXT:
        return None
    texts = corpus_of(dataset).contents
    if not dataset.encoder and not encoder_for(texts):
        return None
    chunks = _stored(dataset)
    missing = len(texts) - sum(map(len, chunks))
    if chunks and 0 < missing <= CHUNK and not dataset.encoder_error:
        # A few new items are not worth falling back to words for.
        _embed_next(dataset)
        chunks = _stored(dataset)
    if sum(map(len, chunks)) >= len(texts):
        return np.concatenate(chunks)[: len(texts)]
    if not dataset.encoder_error:
        with locked(Dataset(pk=dataset.pk)):
            jobs.enqueue(dataset, Job.Kind.EMBED)
    return None


def embed_some(job: Job) -> None:
    dataset = job.dataset
    share = _embed_next(dataset)
    with locked(dataset):
        if share < 1 and not dataset.encoder_error:
            more = jobs.enqueue(dataset, Job.Kind.EMBED)
            dataset.jobs.filter(pk=more.pk).update(progress=share)
        else:
            jobs.setup_changed(dataset)


def class_vectors(encoder: str, classes: list[tuple[str, str]]) -> np.ndarray | None:
    """For (name, description) pairs; None where this machine does not have the encoder."""
    return _class_vectors(encoder, tuple(class_prompt(*each) for each in classes))


@lru_cache(maxsize=32)
def _class_vectors(encoder: str, prompts: tuple[str, ...]) -> np.ndarray | None:
    try:
        return embed(prompts, encoder)
    except EncoderUnavailable:
        return None


def _embed_next(dataset: Dataset) -> float:
    """Store one more chunk, and give the share of the texts that is done."""
    texts = corpus_of(dataset).contents
    start = sum(map(len, _stored(dataset)))
    encoder = dataset.encoder or encoder_for(texts)
    if encoder and start < len(texts):
        try:
            vectors = embed(texts[start : start + CHUNK], encoder)
        except EncoderUnavailable as error:
            Dataset.objects.filter(pk=dataset.pk).update(encoder_error=str(error))
            return 0
        dataset.encoder = encoder
        Dataset.objects.filter(pk=dataset.pk).update(encoder=encoder)
        storage.save_cache(_name(dataset, start), vectors)
    return min((start + CHUNK) / len(texts), 1) if encoder else 1


def _name(dataset: Dataset, start: int) -> str:
    return f"{storage.folder_of(dataset)}/embeddings/{start}"


def _stored(dataset: Dataset) -> list[np.ndarray]:
    """The unbroken run of chunks from the first text on."""
    chunks, start = [], 0
    while (chunk := storage.load_cache(_name(dataset, start))) is not None:
        chunks.append(chunk)
        start += len(chunk)
    return chunks
