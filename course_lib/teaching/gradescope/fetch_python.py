"""Installs Python from conda-forge: ``python3 fetch_python.py VERSION FOLDER``.

`setup.sh` runs this with the image's own Python, so it uses no newer syntax and nothing of ours.
"""

import asyncio
import os
import sys
from tempfile import TemporaryDirectory


async def fetch(version: str, folder: str) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    with TemporaryDirectory() as cache:
        packages = await solve(
            ["conda-forge"],
            [f"python {version}.*", "pip"],
            gateway=Gateway(cache_dir=cache),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(packages, folder, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(*sys.argv[1:]))
    os._exit(0)  # the library's threads can crash an interpreter that is shutting down
