"""Lets pip install Headwater from a clone or a git URL, by having Go build the wheel."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """Build this machine's wheel, and return its file name, as PEP 517 asks."""
    if shutil.which("go") is None:
        raise SystemExit("Building Headwater from source needs Go 1.26 on PATH. A release's wheel needs no Go.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["go", "run", "./tools/dist", "-host", "-out", folder], check=True)
        (wheel,) = Path(folder).glob("*.whl")
        shutil.copy(wheel, wheel_directory)
        return wheel.name
