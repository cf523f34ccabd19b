"""Small files that unpack to huge ones, and folders that cannot be replaced."""

import bz2
import gzip
import lzma
import zipfile

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from aspectsum import InputError, read_examples
from aspectsum.data import limits
from aspectsum.data.tables.writing import is_empty_folder, staged


def save(path, text, count):
    """A table that holds `text` in `count` rows."""
    table = ("document\n" + f"{text}\n" * count).encode()
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.table({"document": [text] * count}), path)
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet().write_column(0, 0, ["document", *[text] * count])
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", table)
    else:
        path.write_bytes({".gz": gzip, ".bz2": bz2, ".xz": lzma}[path.suffix].compress(table))
    return path


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.zip", "a.xlsx", "a.parquet"])
def test_a_file_may_only_unpack_to_the_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 1_000_000)
    assert len(read_examples(save(tmp_path / name, "a" * 30_000, 30))) == 30
    with pytest.raises(InputError, match=r"unpacks to over .* 100 times its size"):
        read_examples(save(tmp_path / name, "a" * 30_000, 100))


def test_an_empty_folder_is_filled_and_not_replaced(tmp_path):
    (tmp_path / "lost+found").mkdir()
    before = tmp_path.stat().st_ino
    with pytest.raises(KeyError), staged(tmp_path) as draft:
        draft.mkdir()
        (draft / "half").touch()
        assert is_empty_folder(tmp_path)
        raise KeyError
    with staged(tmp_path) as draft:
        (draft / "inner").mkdir(parents=True)
        (draft / "weights").write_text("1")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["inner", "lost+found", "weights"]
    assert tmp_path.stat().st_ino == before
