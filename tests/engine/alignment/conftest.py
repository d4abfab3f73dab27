import pytest

from engine.alignment.aligner import Pairing
from engine.alignment.decisions import numbered
from tests import planted


@pytest.fixture(scope="package")
def twins(tmp_path_factory):
    """A pairing, and its true pairs as numbers."""
    left, right, pairs = planted.two_graphs(tmp_path_factory.mktemp("twins"))
    return Pairing(left, right), numbered(pairs, left, right)
