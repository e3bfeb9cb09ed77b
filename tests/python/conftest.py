from collections.abc import Iterator

import pytest

import tqpc


@pytest.fixture
def con() -> Iterator[tqpc.Connection]:
    with tqpc.connect(threads=2) as connection:
        yield connection
