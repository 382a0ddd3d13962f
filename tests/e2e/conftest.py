import pytest
import sanitizer
from drivers import Driver
from harness import User


@pytest.fixture
def user(tmp_path):
    yield User(tmp_path)
    faults = sanitizer.faults(tmp_path)
    if faults:
        pytest.fail(faults, pytrace=False)


# The README's test command needs only the first two. make test-drivers runs the others.
@pytest.fixture(
    params=[
        "pocl",
        "oclgrind",
        pytest.param("rusticl", marks=pytest.mark.other_drivers),
        pytest.param("intel", marks=pytest.mark.other_drivers),
    ]
)
def driver(request, user):
    return Driver(request.param, user)
