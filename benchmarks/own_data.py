"""Keeps what a benchmark's runs store privately out of the user's own data folder."""

import argparse
import atexit
import os
import shutil
import tempfile
from pathlib import Path


def use_own_data_folder() -> None:
    """For this process and those that it starts. The folder is temporary, unless `--keep` keeps the runs too."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--keep", type=Path)
    options, _ = parser.parse_known_args()
    if options.keep:
        folder = options.keep.resolve() / ".data"
    else:
        folder = Path(tempfile.mkdtemp(prefix="mla-watch-data-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["MLA_WATCH_DATA"] = str(folder)
