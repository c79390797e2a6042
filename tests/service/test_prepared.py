import random
from datetime import timedelta

from django.utils import timezone

from labeling.models import Answer, Dataset, Item
from labeling.prepared import prepared


def test_a_prepared_queryset_gives_the_rows_of_the_plain_one_and_is_built_once(texts):
    for query in texts.queries(20):
        texts.client.answer(query, "a")
    built = []

    def plain(dataset, how, before, ids, *, most):
        built.append(most)
        found = Answer.objects.filter(dataset=dataset, how=how, created_at__lte=before)
        found = found.filter(item__in=ids, item__dataset=dataset).order_by("id")
        return found.values_list("id", "created_at", "item__data")[:most]

    quick, rng = prepared(plain), random.Random(0)
    times = [*Answer.objects.values_list("created_at", flat=True), timezone.now() - timedelta(1)]
    ids, sizes = list(Item.objects.values_list("id", flat=True)), set()
    for _ in range(50):
        how = rng.choice(["blind", "blind", "%s", "' OR ''='"])
        arguments, most = (texts.id, how, rng.choice(times), rng.sample(ids, 6)), rng.choice([2, 9])
        rows = quick(*arguments, most=most)
        assert rows == list(plain(*arguments, most=most))
        sizes.add(len(rows))
    assert len(sizes) > 3
    assert len(built) == 50 + 2
    assert quick(texts.id, "blind", timezone.now(), [], most=2) == []


def test_prepared_instances_are_whole_and_can_be_saved(texts):
    (dataset,) = prepared(lambda pk: Dataset.objects.filter(pk=pk))(texts.id)
    stored = Dataset.objects.values().get()
    assert {name: getattr(dataset, name) for name in stored} == stored
    dataset.name = "new"
    dataset.save()
    assert Dataset.objects.get().name == "new"
