import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectsum import AspectDataModule, Example, InputError, Salas
from aspectsum.data.batches.epoch import Epoch, group_by_length
from aspectsum.data.batches.targets import Targets
from aspectsum.data.splitting import hold_out, metadata_of
from aspectsum.networks.example_encoder import ExampleEncoder
from aspectsum.networks.long_input import share_budget
from tests.toys import prepared, quiet_trainer, toy_examples


@given(st.lists(st.integers(1, 300), min_size=1), st.integers(1, 9), st.integers(1, 900))
def test_batches_hold_every_row_once_within_their_limits(lengths, batch_size, max_tokens):
    epochs = [group_by_length(lengths, batch_size, max_tokens, random.Random(seed)) for seed in (0, 1)]
    assert len(epochs[0]) == len(epochs[1])
    for batches in (*epochs, group_by_length(lengths, batch_size, max_tokens)):
        assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
        for batch in batches:
            assert len(batch) <= batch_size
            assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= max_tokens


def test_batches_have_little_padding_and_other_members_each_epoch():
    lengths = random.Random(0).choices(range(50, 1000), k=800)
    first, second = (group_by_length(lengths, 8, 10**6, random.Random(seed)) for seed in (0, 1))
    assert sum(len(batch) * max(lengths[index] for index in batch) for batch in first) < 1.1 * sum(lengths)
    assert len({frozenset(batch) for batch in first} & {frozenset(batch) for batch in second}) < 5


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8), st.integers(8, 200))
def test_every_document_gets_a_share_of_the_budget(lengths, budget):
    kept = share_budget(lengths, budget)
    assert sum(kept) == min(budget, sum(lengths))
    assert all(min(length, budget // len(lengths)) <= k <= length for k, length in zip(kept, lengths, strict=True))


def test_examples_with_the_same_documents_stay_in_one_split():
    pairs = [([f"a {n}", "b"], ["B", f"a  {n}"]) for n in range(20)]
    examples = [Example(documents, "s", id=n) for n, pair in enumerate(pairs) for documents in pair]
    metadata = list(map(metadata_of, examples))
    train, val = hold_out(metadata, 0.25, seed=0)
    assert (len(train), len(val)) == (30, 10)
    assert {examples[n].id for n in train}.isdisjoint(examples[n].id for n in val)
    assert val == hold_out(metadata, 0.25, seed=0)[1] != hold_out(metadata, 0.25, seed=1)[1]


def test_training_draws_each_reference_and_drops_some_requests(bart):
    examples = [Example("d", {"price": ["Low.", "It is fair."]})]
    targets = Targets.of(prepared(Salas(bart), examples).example_encoder.items(examples[0]))
    epochs = (Epoch(targets, str(n), batch_size=1, max_tokens=99, request_dropout=0.5) for n in range(40))
    assert len({(batch.target.size(1), batch.request.size(1)) for [batch] in epochs}) == 4


def test_text_is_read_and_encoded_once_and_each_epoch_has_a_new_order(bart, monkeypatch):
    reads, encoded, seen = [], [], {0: [], 1: []}

    class Recording(Salas):
        def on_train_batch_start(self, batch, index):
            seen[self.current_epoch] += [row.plain_source.tobytes() for row in batch.rows]

    items = ExampleEncoder.items
    monkeypatch.setattr(ExampleEncoder, "items", lambda self, example: encoded.append(example) or items(self, example))
    quiet_trainer(max_epochs=2).fit(Recording(bart), AspectDataModule(lambda: reads.append(1) or toy_examples(30)))
    assert (len(reads), len(encoded)) == (1, 30)
    assert seen[0] != seen[1]
    assert sorted(seen[0]) == sorted(seen[1])


def test_examples_without_a_summary_are_counted_and_left_out(caplog, monkeypatch):
    data = AspectDataModule([*toy_examples(3), Example("no summary")], val_share=0)
    assert len(data.examples("train")) == 3
    assert "1 of 4 examples have no summary" in caplog.text


def test_a_mistake_in_the_test_data_stops_fit_before_the_backbone_loads():
    data = AspectDataModule(toy_examples(9), test=[Example("d", {"prize": "x"}, id="t")])
    with pytest.raises(InputError, match="example 't': unknown aspect 'prize'"):
        quiet_trainer().fit(Salas("no/such-backbone"), data)


@pytest.mark.parametrize(("count", "given", "steps"), [(19, None, 19), (50, None, 17), (200, None, 25), (19, 8, 3)])
def test_a_small_training_set_gets_smaller_batches_unless_a_size_is_given(bart, count, given, steps):
    trainer = quiet_trainer(max_steps=1)
    trainer.fit(Salas(bart), AspectDataModule(toy_examples(count), batch_size=given, val_share=0))
    assert trainer.num_training_batches == steps


@pytest.mark.parametrize("devices", [2, 3, 7])
def test_devices_that_share_a_small_batch_take_the_steps_of_one_device(devices):
    lengths = list(range(1, 51))
    shared = group_by_length(lengths, 3 / devices, 999, random.Random(0), together=devices)
    assert shared == group_by_length(lengths, 3, 999, random.Random(0))


def test_the_rule_for_long_input_reaches_the_codec_and_the_cache_key(bart):
    relevant, start = (prepared(Salas(bart, long_input=rule)).example_encoder for rule in ("relevant", "start"))
    assert start.codec.long_input == "start"
    assert relevant.fingerprint != start.fingerprint
