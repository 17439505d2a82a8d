import pytest


@pytest.fixture(params=["small", "large"])
def networks(request):
    if request.param == "large":
        request.getfixturevalue("large_networks")
    return request.param
