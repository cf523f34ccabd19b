import os
import socket
import sys
from pathlib import Path

import hypothesis
import pytest
import torch

from aspectsum import AspectDataModule, Decoding, Salas
from aspectsum.cli import main
from tests import toys

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
torch.set_num_threads(1)  # the tensors are too small to share out


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of a test's name. An archive holds the time, and parallel workers must agree on the names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def bart(tmp_path_factory):
    return toys.save_tiny_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return toys.save_tiny_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="session")
def led(tmp_path_factory):
    return toys.save_tiny_led(tmp_path_factory.mktemp("led"))


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return toys.save_tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def longformer(tmp_path_factory):
    return toys.save_tiny_longformer(tmp_path_factory.mktemp("longformer"))


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return toys.save_tiny_decoder(tmp_path_factory.mktemp("llama"))


@pytest.fixture(scope="session")
def gpt2(tmp_path_factory):
    return toys.save_tiny_decoder(tmp_path_factory.mktemp("gpt2"), "gpt2", chat_template=None)


@pytest.fixture(params=["bart", "t5"])
def backbone(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def trained(bart):
    """SALAS, having learned the toy task. Tests must not change it."""
    torch.manual_seed(0)
    model = Salas(bart, learning_rate=3e-3, probe_learning_rate=1e-2, decoding=Decoding(no_repeat_ngram=0))
    data = AspectDataModule(toys.toy_examples(1200), batch_size=16)
    toys.quiet_trainer(max_epochs=10).fit(model, data)
    return model.eval()


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    trained.save(folder)
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty working directory, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        capsys.readouterr()
        main([str(argument) for argument in arguments])
        return capsys.readouterr()

    return run


@pytest.fixture
def refusal(cli):
    """Runs a command that must fail, and returns its message."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            cli(*arguments)
        message = stop.value.code
        assert isinstance(message, str)
        assert len(message.splitlines()) <= 2
        return message

    return run


@pytest.fixture
def offline(monkeypatch):
    def refuse(*arguments, **keywords):
        pytest.fail("the network was used")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the published corpora, each in its publisher's layout."""
    if "ASPECTSUM_DATA" not in os.environ:
        pytest.skip("set ASPECTSUM_DATA to run the tests on published corpora")
    return Path(os.environ["ASPECTSUM_DATA"]).absolute()
