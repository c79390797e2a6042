"""Whatever a team does, in any order, the stored labels and counts are those of a recount."""

import random
from collections import Counter

import pytest

from labeling.models import Answer, Dataset, Item
from labeling.services import labels
from labeling.services.browsing import stored


def any_action(rng, owner, person, query, undos):
    """Who does it, the method, the path and the body."""
    here, own = f"datasets/{owner.id}/", f"queries/{query['id']}/"
    classes = dict(Dataset.objects.get().classes.active().values_list("name", "id"))
    name, other = rng.sample(sorted(classes), 2)
    item, said = query["item"]["id"], {"label": rng.choice([*classes, None])}
    mine = Answer.objects.filter(query=query["id"]).last()
    row = {"external_id": rng.random(), "data": query["item"]["data"]}
    of_classes = [
        (owner, "post", f"{here}classes/", {"name": f"new {rng.random()}"}),
        (owner, "post", f"{here}classes/{classes[name]}/merge/", {"into": other}),
        (owner, "delete", f"{here}classes/{classes[name]}/", None),
    ]
    return rng.choice(
        [(person, "post", f"{own}answer/", said)] * 5
        + [
            (person, "post", f"{own}{rng.choice(['skip', 'undo', 'undo', 'flag'])}/", {}),
            (person, "post", f"{here}history/{mine.pk if mine else 1}/correct/", said),
            (owner, "post", f"{here}items/{item}/decide/", said),
            (owner, "post", f"{here}bulks/", {"items": [item], "label": name}),
            (owner, "post", f"{here}items/", [row | rng.choice([{}, {"label": name}])]),
            rng.choice(of_classes),
            *undos[-1:],
        ]
    )


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 4))]
)
def test_labels_and_counts_match_the_answers_after_any_run_of_actions(texts, other, seed):
    rng, held, undos = random.Random(seed), [], []
    for name in "cd":
        texts.call("post", "classes/", {"name": name})
    for _ in range(70):
        person = rng.choice([texts, other])
        held += [(person, query) for query in person.queries(1, skipped=True)]
        who, method, path, body = any_action(rng, texts, *rng.choice(held[-4:]), undos)
        reply = getattr(who.client.http, method)(f"/api/v1/{path}", body)
        assert reply.status_code in (200, 201, 204, 404, 409), reply.content
        if kind := {"decide": "decisions", "bulks": "bulks"}.get(path.split("/")[-2]):
            undo = f"datasets/{texts.id}/{kind}/{reply.json()['id']}/undo/"
            undos.append((texts, "post", undo, {}))

        dataset = Dataset.objects.get()
        rows = list(Item.objects.order_by("id").values_list("id", "source", "human_label"))
        assert +Counter(dataset.counts) == Counter([row[1] for row in rows] + ["items"] * len(rows))
        browsed = [[pk, label or stored.UNCLEAR] for pk, source, label in rows if source != "open"]
        assert stored.human_labels(dataset).T.tolist() == browsed
    labels.relabel(dataset, Item.objects.values_list("group", flat=True))
    assert rows == list(Item.objects.order_by("id").values_list("id", "source", "human_label"))
    assert dataset.answer_count == Answer.objects.standing().exclude(query=None).count()
