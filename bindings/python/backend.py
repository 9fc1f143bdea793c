"""Builds the wheel with maturin, and puts the crate's own `curbi` command into it.

Maturin builds an extension or a program, but not both. It does pack whatever is in the data folder,
so Cargo installs the command there first.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped]

HERE = Path(__file__).parent.resolve()
CRATE = HERE.parents[1]
DATA = HERE / "curbi_gate._native.data"

get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """`--config-settings profile=dev` builds both without optimizing."""
    profile = ["--profile", (config_settings or {}).get("profile", "release")]
    install = ["cargo", "install", "--locked", "--features", "cli", "--path", str(CRATE)]
    # In one target folder, the two builds compile their common dependencies once.
    os.environ.setdefault("CARGO_TARGET_DIR", str(CRATE / "target"))
    try:
        with tempfile.TemporaryDirectory() as root:
            subprocess.run([*install, *profile, "--root", root], check=True)
            shutil.copytree(Path(root, "bin"), DATA / "scripts", dirs_exist_ok=True)
        settings = {"maturin.build-args": profile}
        return str(maturin.build_wheel(wheel_directory, settings, metadata_directory))
    finally:
        shutil.rmtree(DATA, ignore_errors=True)
