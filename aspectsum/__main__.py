"""`python -m aspectsum`."""

import sys
from pathlib import Path

from aspectsum.local_modules import is_source_tree

if __name__ == "__main__":
    if not (sys.flags.safe_path or is_source_tree()) and Path(sys.path[0]) == Path.cwd():
        del sys.path[0]  # -m puts it there, and the `aspectsum` command does not

    from aspectsum.cli import main

    main()
