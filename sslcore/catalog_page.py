"""Writes docs/methods.md from the catalog: python -m sslcore.catalog_page > docs/methods.md."""

from sslcore.catalog import METHODS

INTRODUCTION = """\
# Methods

Pin one of these for a data set, pass its name to `fewlabel simulate --method`, or load it with
`sslcore.catalog.load` ([library.md](library.md)). No method wins everywhere: one helps only where
its assumption holds ([benchmarks-methods.md](benchmarks-methods.md)). Each method's module names
its paper and says where it departs from it.

The section is that of van Engelen and Hoos, "A survey on semi-supervised learning". The Poisson
family is not in the survey and is filed under its graph inference, 7.2. A graph method's cost is
on top of the neighbour graph, which the service builds once.

The methods from `autoencoder` on train a neural network ([deep.md](deep.md)); a pass is one of a
batch through it. FixMatch and FlexMatch are newer than the survey and are filed under its 6.2.

`python -m sslcore.catalog_page > docs/methods.md` writes this page.

| name | method | family | section | assumption | cost | when to choose it |
| --- | --- | --- | --- | --- | --- | --- |
"""


def page() -> str:
    rows = (
        (f"`{m.name}`", m.title, m.family, m.section, m.assumption, m.cost, m.when)
        for m in METHODS.values()
    )
    return INTRODUCTION + "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


if __name__ == "__main__":
    print(page(), end="")
