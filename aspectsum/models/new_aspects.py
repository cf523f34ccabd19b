"""Teaching a trained network further aspects, without losing those that it has."""

import itertools
import logging
import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from torch import Tensor

from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example, Part
from aspectsum.data.limits import listing
from aspectsum.errors import InputError
from aspectsum.networks.example_encoder import key_of
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.storage.weights import tied_names

log = logging.getLogger(__name__)

# An aspect that is rehearsed in a smaller share of the examples than this may fade.
_LEAST_REHEARSED = 0.05


def new_names(known: Sequence[str], given: str | Sequence[str]) -> list[str]:
    """The names in `given`, each once. One that the model knows in any spelling is refused."""
    names, aspects = list(known), Aspects(known)
    for name in Example("-", aspects=given).aspects or ():
        if spelled := aspects.known(name):
            raise InputError(f"This model knows the aspect {spelled!r} already. Add only new ones.")
        if not Aspects(names).known(name):
            names.append(name)
    return names[len(known) :]


def check_names(data: AspectDataModule, aspects: Aspects) -> None:
    """`data.check`, with the way out for a trained model whose further training data has a new aspect."""
    is_known = all(map(aspects.known, {name for example in data.metadata("train") for name in example.plan}))
    try:
        data.check(aspects)
    except InputError as error:
        raise InputError(f"{error}{'' if is_known else ' To teach it a new one, use add_aspects.'}") from None


def grown(old: Mapping[str, Tensor], new: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The `old` weights in the shapes of the `new` ones, which have more rows or columns after the others.

    In the network those start as the mean of the others. In the probes and the losses they start as in `new`.
    """
    weights, tied = dict(new), tied_names(old)
    for name, weight in old.items():
        if name in tied or weight.shape == new[name].shape:
            weights[name] = weights[tied[name]] if name in tied else weight
            continue
        larger = new[name].to(weight, copy=True)
        if name.startswith("network.") and weight.numel():
            dimensions = [index for index, size in enumerate(weight.shape) if size != larger.size(index)]
            larger[...] = weight.mean(dim=dimensions, keepdim=True)
        larger[tuple(map(slice, weight.shape))] = weight
        weights[name] = larger
    return {name: weights[name].to(next(iter(old.values())).device) for name in new}


def unlabelled_aspects(examples: Sequence[Example], trained: Sequence[str], added: Collection[str]) -> list[str]:
    """The `trained` aspects whose omission from an example does not mean that they are absent from it.

    They are those that no example names. If none names both an `added` aspect and an earlier one, the two kinds
    were labelled apart, and they are all the earlier ones.
    """
    named = [{*example.plan, *example.absent} for example in examples]
    with_added = [names for names in named if not names.isdisjoint(added)]
    if with_added and all(names.issubset(added) for names in with_added):
        named = with_added
    seen = set().union(*named)
    return [aspect for aspect in trained if aspect not in seen] if seen else []


def rehearsed(examples: Sequence[Example], aspects: Sequence[str], pipeline: Pipeline) -> list[Example]:
    """Each example that names none of `aspects`, with what the model writes on them added to its summary.

    The model then goes on saying what it said, as in Learning without Forgetting (Li and Hoiem, 2016).
    """
    lacking = [each for each in examples if each.plan and {*each.plan, *each.absent}.isdisjoint(aspects)]
    inputs = [Example(documents) for documents in dict.fromkeys(example.documents for example in lacking)]
    if pipeline.scorer and inputs and not pipeline.request_refusal:
        requests = ([a for a in aspects if a in presence.found] for presence in pipeline.detect(inputs))
        inputs = [each.replace(aspects=tuple(found)) for each, found in zip(inputs, requests, strict=True) if found]
    written = {
        each.documents: [Part(part.aspect, part.text) for part in summary.parts if part.aspect in aspects]
        for each, summary in zip(inputs, pipeline.summarize(inputs, "write"), strict=True)
    }
    completed = {id(each): _with_parts(each, written.get(each.documents, [])) for each in lacking}
    return [completed.get(id(example), example) for example in examples]


def report_rehearsal(examples: Sequence[Example], aspects: Sequence[str]) -> None:
    counts = Counter(itertools.chain.from_iterable(set(example.plan) for example in examples))
    log.info(f"{'Rehearsed:':14}{listing([f'{counts[aspect]:,} {aspect}' for aspect in aspects])}")
    if rare := [aspect for aspect in aspects if counts[aspect] < _LEAST_REHEARSED * len(examples)]:
        log.warning(
            f"These documents seldom speak of {listing(rare)}, so the model may forget how to write about that. "
            "Add some of the examples that it was first trained on."
        )


def _with_parts(example: Example, parts: list[Part]) -> Example:
    """The example's own parts stand at a random place, so that the model does not learn to write them last."""
    place = random.Random(key_of(example)).randint(0, len(parts))
    return example.replace(summary=(*parts[:place], *example.summary, *parts[place:]))
