"""WikiAsp (Hayashi, Budania, Wang, Ackerson, Neervannan and Neubig, 2021): Wikipedia's sections, from its sources."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from aspectsum.data.corpora.articles import SplitName
from aspectsum.data.corpora.published import Published, layout_of
from aspectsum.data.example import Example, Part
from aspectsum.data.tables.files import read_records
from aspectsum.errors import require_one_of

log = logging.getLogger(__name__)

DOMAINS = (
    *("Album", "Animal", "Artist", "Building", "Company", "EducationalInstitution", "Event", "Film", "Group"),
    *("HistoricPlace", "Infrastructure", "MeanOfTransportation", "OfficeHolder", "Plant", "Single", "SoccerPlayer"),
    *("Software", "TelevisionShow", "Town", "WrittenWork"),
)


class WikiAsp(Published):
    """One split of one domain, in the layout of github.com/neulab/wikiasp.

    Args:
        folder: The folder that holds a folder for each domain. By default the domain is downloaded.
        domain: One of the twenty, such as Film or HistoricPlace.
        split: Which articles to read.
    """

    url = "http://phontron.com/download/wikiasp"

    def __init__(self, folder: Path | None = None, domain: str | None = None, split: SplitName | None = None) -> None:
        super().__init__(folder, split)
        require_one_of(DOMAINS, domain=domain)
        self.domain = domain

    def names(self) -> list[str]:
        return [f"{self.domain}/{'valid' if self.split == 'val' else self.split}.jsonl"]

    def address(self, name: str) -> str:
        return f"{self.url}/{self.domain}.tar.bz2"

    def __iter__(self) -> Iterator[Example]:
        path = self.path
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
