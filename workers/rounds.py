"""The job that follows every change: review the gate, then retrain if that is worth it."""

import time

import numpy as np

from labeling.errors import BadInput
from labeling.models import Dataset, Job, Query, Round
from labeling.models.learning import Finish
from labeling.services import jobs, queries, retention, synthetic, webhooks
from labeling.services.access import locked
from sslcore.loop import Decision, run_round
from workers import browsing, challengers, doubts
from workers.arrivals import read_stream, store_stream
from workers.gate import review_audits, start_audit
from workers.memory import load_guests, load_memory, save_memory
from workers.sharing import Sharing
from workers.snapshot import Snapshot, take_snapshot

# Queries to write each round; enough for a team to go on answering while the next one runs.
QUEUE = 300
# A round runs once the answers have changed by this share of the labels.
WORTH_A_ROUND = 0.02
# Until the embeddings are ready, the cores are better spent on those.
WORTH_A_ROUND_BEFORE_EMBEDDINGS = 0.3
# Items times classes. A round takes about 80 bytes for each.
MOST_CELLS = 200_000_000


def advance(job: Job) -> None:
    dataset = job.dataset
    asking = review_audits(dataset)
    _tell_if_done(dataset)
    if not asking and _is_due(job):
        _retrain(job)


def _retrain(job: Job) -> None:
    dataset, started = job.dataset, time.perf_counter()
    snapshot = take_snapshot(dataset.pk)
    then = snapshot.dataset
    round_ = Round(
        dataset=dataset,
        classes_version=then.classes_version,
        setup_version=then.setup_version,
        answers_version=then.answers_version,
        answer_count=then.answer_count,
        features=snapshot.features.name,
    )
    snapshot.features.ask_for_embeddings()
    guests, stream = load_guests(then), read_stream(then, snapshot.corpus)
    try:
        _check_size(snapshot)
        pool = snapshot.features.pool()
        decision = run_round(
            pool,
            snapshot.progress,
            snapshot.goal,
            load_memory(then),
            np.random.default_rng(),  # Unseeded: nobody can know an audit's draws beforehand.
            queue=QUEUE,
            contents=snapshot.corpus.contents,
            guests=list(filter(None, guests.values())),
            stream=stream,
            fitter=(sharing := Sharing(job)),
            **snapshot.beside_labels(pool),
        )
    except Exception as error:
        jobs.raise_unless_own_fault(error)
        round_.error = jobs.explain(error)
        round_.seconds = time.perf_counter() - started
        with jobs.writing(job):
            round_.save()
        retention.thin_out(dataset)
        raise
    round_.report = decision.report | {"fitted_by_others": sharing.by_others}
    round_.seconds = time.perf_counter() - started
    with jobs.writing(job, 1):  # A slow round whose job was given away stops here.
        round_.save()
        if dataset.classes_version == then.classes_version:
            _apply(dataset, snapshot, decision, round_)
            if stream and decision.stream:
                store_stream(dataset, snapshot.corpus, stream, decision.stream)
        summary = {"id": round_.pk, "labels": decision.report["labels"]}
        webhooks.emit(dataset, "round.done", round=summary)
    retention.thin_out(dataset)
    save_memory(then, round_, decision.memory)
    challengers.after_round(snapshot, pool, guests, decision.memory.record)
    browsing.after_round(job, snapshot, decision.model)
    if not snapshot.features.will_switch:
        doubts.after_round(snapshot)


def _is_due(job: Job) -> bool:
    dataset = job.dataset
    if not dataset.item_count or dataset.classes.active().count() < 2:
        return False
    last = dataset.rounds.last()
    # An earlier try may have stored its round, and died before what follows one.
    if job.repeated or last is None or last.setup_version != dataset.setup_version:
        return True
    changes = dataset.answers_version - last.answers_version
    if not dataset.open_count or not changes:
        return False
    early = last.features != "embeddings" and dataset.jobs.unfinished().filter(kind=Job.Kind.EMBED)
    share = WORTH_A_ROUND_BEFORE_EMBEDDINGS if early else WORTH_A_ROUND
    worth = changes >= share * last.report.get("labels", 0)
    return worth or not dataset.queries.waiting().exists()


def _check_size(snapshot: Snapshot) -> None:
    items, classes = len(snapshot.corpus), len(snapshot.class_ids)
    if items * classes > MOST_CELLS:
        raise BadInput(
            f"{items:,} different items of {classes:,} classes are too many to learn from at once. "
            f"Split them into data sets of at most {MOST_CELLS // classes:,} items."
        )


def _tell_if_done(dataset: Dataset) -> None:
    """Once each time that the last open item goes."""
    told = Finish.objects.filter(dataset=dataset)
    if (dataset.phase == "done") != told.exists():
        with locked(dataset):
            if dataset.phase != "done":
                told.delete()
            elif Finish.objects.get_or_create(dataset=dataset)[1]:
                webhooks.emit(dataset, "dataset.done")


def _apply(dataset: Dataset, snapshot: Snapshot, decision: Decision, round_: Round) -> None:
    then, groups, class_ids = snapshot.dataset, snapshot.corpus.groups, snapshot.class_ids
    if decision.frozen and not start_audit(dataset, snapshot, decision.frozen, round_):
        return
    if then.audit_requested and not decision.model.awaits(then.method):
        dataset.audit_requested = False
        dataset.save(update_fields=["audit_requested"])
    if decision.frozen:
        return
    asked = groups[[ask.item for ask in decision.queries]].tolist()
    items = queries.items_of(dataset, asked, only_open=True)
    fresh = [
        Query(
            item_id=items[group],
            group=group,
            reason=ask.reason,
            suggestions=[[int(class_ids[label]), chance] for label, chance in ask.suggestions],
        )
        for group, ask in zip(asked, decision.queries, strict=True)
        if group in items
    ]
    queries.replace_queue(dataset, synthetic.mix_in(dataset, fresh, decision.synthetic))
