import pytest
from drivers import Driver
from harness import User


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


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
