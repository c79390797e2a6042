import numpy as np

from sslcore.features import table
from sslcore.features.table import TableFeatures


def test_a_long_table_gets_nearly_the_same_features_from_a_sample(monkeypatch):
    rng = np.random.default_rng(0)
    size = 9000
    columns = rng.permutation(size), rng.normal(size=size).round(3), np.tile(list("abc"), size // 3)
    rows = [tuple(map(str, row)) for row in zip(*columns, strict=True)]
    whole = TableFeatures().fit(rows, None, 0).dense
    monkeypatch.setattr(table, "_FITTED_CELLS", 0)
    monkeypatch.setattr(table, "_BLOCK_CELLS", 0)
    sampled = TableFeatures()
    dense = sampled.fit(rows, None, 0).dense
    assert [column.kind for column in sampled.columns] == ["id", "number", "category"]
    np.testing.assert_allclose(dense[:, 0], whole[:, 0], atol=0.2)
    assert (dense[:, 1:].sum(axis=1) == 1).all() and (dense[3:, 1:] == dense[:-3, 1:]).all()
