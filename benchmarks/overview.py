"""How long the page for a whole export takes to write and to open in Chromium.

    python -m benchmarks.overview --data FOLDER

The reviews are SPACE's, repeated. Their tags are drawn at random, since the page's speed does not depend on them.
"""

import argparse
import contextlib
import itertools
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from aspectsum import Citation, Example, Part, Summary, Tag, read_examples
from aspectsum.data.example import Polarity
from aspectsum.report import overview
from aspectsum.text.sentences import sentence_spans

ASPECTS = ["building", "cleanliness", "food", "location", "rooms", "service"]
POLARITIES: list[Polarity] = ["positive", "negative", "neutral"]
SIZES = [(250, 100), (1000, 100), (20_000, 5)]


def pairs(reviews: list[str], products: int, each: int) -> Iterator[tuple[Example, Summary]]:
    draw, cut = random.Random(0), itertools.cycle([(review, list(sentence_spans(review))) for review in reviews])
    for product in range(products):
        documents, spans = zip(*itertools.islice(cut, each), strict=True)
        sources = [Citation(number, *span) for number, inside in enumerate(spans) for span in inside]
        tags = tuple(Tag("", (draw.choice(ASPECTS),), draw.choice(POLARITIES), source) for source in sources)
        parts = []
        for aspect in ASPECTS:
            quoted = tuple(draw.choices(sources, k=3))
            text, positive = " ".join(source.quote(documents) for source in quoted), draw.randrange(each)
            counts = {"mentions": each, "positive": positive, "negative": each - positive}
            parts.append(Part(aspect, text, (), quoted, (), True, **counts))
        yield Example(documents), Summary(parts, id=f"Hotel {product}", tags=tags, other_share=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds space/dev.jsonl")
    parser.add_argument("--browser", default=shutil.which("chromium"))
    options = parser.parse_args()
    reviews = [review for hotel in read_examples(options.data / "space/dev.jsonl") for review in hotel.documents]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=options.browser, args=["--disable-gpu"])
        for products, each in SIZES:
            path, start = Path(folder, f"{products}.html"), time.process_time()
            overview(pairs(reviews, products, each)).save(path)
            seconds = time.process_time() - start
            print(f"{products} x {each}: {path.stat().st_size / 1e6:.0f} MB, made and written in {seconds:.1f} CPU s")
            tab = browser.new_page()
            with timed("load", browser):
                tab.goto(path.as_uri(), timeout=0)
            for name, control, result in [("sort", "thead .label", "[aria-sort]"), ("open", "td button", "mark")]:
                with timed(name, browser):
                    tab.click(control)
                    tab.wait_for_selector(result)
            tab.close()


@contextlib.contextmanager
def timed(name: str, browser: Browser) -> Iterator[None]:
    """Print the wall time, and the CPU time of all the browser's processes, which other load hardly changes."""
    session = browser.new_browser_cdp_session()

    def cpu_times() -> dict[int, float]:
        return {each["id"]: each["cpuTime"] for each in session.send("SystemInfo.getProcessInfo")["processInfo"]}

    before, start = cpu_times(), time.perf_counter()
    yield
    wall, cpu = time.perf_counter() - start, sum(now - before.get(id, 0) for id, now in cpu_times().items())
    print(f"  {name}: {wall:.2f} s, {cpu:.2f} CPU s")


if __name__ == "__main__":
    main()
