import os
from collections.abc import Iterator

import pytest


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_users_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """CTest names a cache for each test. Without it, the session gets a new one."""
    with pytest.MonkeyPatch.context() as patch:
        if "XDG_CACHE_HOME" not in os.environ:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
