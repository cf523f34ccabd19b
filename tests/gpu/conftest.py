import pytest
import torch


@pytest.fixture(autouse=True)
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture
def bf16(cuda):
    if not torch.cuda.is_bf16_supported(including_emulation=False):
        pytest.skip("the GPU has no bf16")


@pytest.fixture(params=["bf16-mixed", "16-mixed", "32-true"])
def precision(request):
    if "bf16" in request.param:
        request.getfixturevalue("bf16")
    if request.param == "16-mixed":
        try:
            torch.ones((), device="cuda").double()
        except TypeError:
            pytest.skip("on CUDA, PyTorch's gradient scaler needs float64")
    return request.param
