"""Short ways to act on a data set over the REST API, and to see what came of it."""

from labeling.models import Item


def answer_next(person, label):
    (query,) = person.queries(1)
    person.client.answer(query, label)
    return query


def label_of(query):
    return Item.objects.values_list("human_label__name", flat=True).get(pk=query["item"]["id"])


def listed(person, path):
    return person.call("get", path)["results"]


def decide(person, query, label):
    return person.call("post", f"items/{query['item']['id']}/decide/", {"label": label})


def correct(person, label, **options):
    """Correct the person's latest answer."""
    latest = listed(person, "history/")[0]
    return person.call("post", f"history/{latest['id']}/correct/", {"label": label}, **options)


def in_bulk(person, queries, label, **options):
    items = [query["item"]["id"] for query in queries]
    return person.call("post", "bulks/", {"items": items, "label": label}, **options)
