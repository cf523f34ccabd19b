"""WikiAsp (Hayashi, Budania, Wang, Ackerson, Neervannan and Neubig, 2021): Wikipedia's sections, from its sources."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from aspectsum.data.corpora.published import layout_of
from aspectsum.data.corpus import Corpus
from aspectsum.data.example import Example, Part
from aspectsum.data.files import read_records
from aspectsum.errors import require_one_of

log = logging.getLogger(__name__)

DOMAINS = (
    *("Album", "Animal", "Artist", "Building", "Company", "EducationalInstitution", "Event", "Film", "Group"),
    *("HistoricPlace", "Infrastructure", "MeanOfTransportation", "OfficeHolder", "Plant", "Single", "SoccerPlayer"),
    *("Software", "TelevisionShow", "Town", "WrittenWork"),
)
_FILES = {"train": "train.jsonl", "val": "valid.jsonl", "test": "test.jsonl"}


class WikiAsp(Corpus):
    """One split of one domain, in the layout of github.com/neulab/wikiasp.

    Args:
        folder: The folder that holds a folder for each domain.
        domain: One of the twenty, such as Film or HistoricPlace.
        split: Which articles to read.
    """

    def __init__(self, folder: Path, domain: str, split: Literal["train", "val", "test"]) -> None:
        require_one_of(DOMAINS, domain=domain)
        require_one_of(_FILES, split=split)
        self.init_args["folder"] = Path(folder)
        self.path = Path(folder) / domain / _FILES[split]

    def files(self) -> Sequence[Path]:
        return [self.path]

    def __iter__(self) -> Iterator[Example]:
        (path,) = self.files()
        for number, record in read_records(path):
            origin = f"{path}, line {number}"
            with layout_of("WikiAsp", origin):
                documents = re.split(r"<\sEOT\s>", " ".join(record["inputs"]))
                if not any(map(str.strip, documents)):
                    log.warning(f"{origin}: the article has no sources, and is left out.")
                    continue
                parts = [Part(aspect, text) for aspect, text in record["targets"] if text.strip()]
                example = Example(documents, parts, id=record["exid"], origin=origin)
            yield example
