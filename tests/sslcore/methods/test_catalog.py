import importlib
import subprocess
import sys

import numpy as np
import pytest

from sslcore import catalog
from sslcore.base import encode_labels


def test_listing_methods_imports_no_numerical_library():
    script = "import sys, sslcore.catalog; print({'numpy', 'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_loading_the_classical_methods_imports_no_torch():
    script = (
        "import sys; from sslcore.catalog import METHODS, load;"
        "[load(name) for name in METHODS if not METHODS[name].deep]; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"no method 'poison'.*poisson"):
        catalog.load("poison")


@pytest.mark.parametrize("name", catalog.METHODS)
def test_a_method_says_what_it_assumes(name):
    module = catalog.METHODS[name].estimator.partition(":")[0]
    assert "Assumes" in importlib.import_module(f"sslcore.{module}").__doc__


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["dog", None, "cat"], ["cat", "dog"]),
        (["dog", -1, "cat"], ["cat", "dog"]),
        (np.array(["dog", np.nan, "cat"], dtype=object), ["cat", "dog"]),
        ([7, None, 3], [3, 7]),
        (np.array([7, np.nan, 3]), [3, 7]),
        ([True, None, False], [False, True]),
    ],
)
def test_every_way_to_say_unlabelled_is_understood(y, classes):
    found, codes = encode_labels(y)
    assert (list(found), list(codes)) == (classes, [1, -1, 0])


@pytest.mark.parametrize(("y", "cause"), [([0.5, 1.5], "continuous"), ([1, "cat"], "mix")])
def test_labels_that_are_no_classes_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        encode_labels(y)
