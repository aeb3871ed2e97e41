import pytest

from tests.timetravel.workshop import Workshop


@pytest.fixture
def project(home, archive, tmp_path):
    return Workshop(home, archive, tmp_path.resolve() / "shop")
