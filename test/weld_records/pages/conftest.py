import pytest

from browsing import opened, served
from weld_records.register import Register


@pytest.fixture
def page(browser):
    with opened(browser) as page:
        yield page


@pytest.fixture
def register(tmp_path):
    with Register(tmp_path) as register:
        yield register


@pytest.fixture
def address(register):
    with served(register.out) as address:
        yield address
