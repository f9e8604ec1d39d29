"""Other people's sources, fetched from the package index and never committed."""

import hashlib
import os
import re
import urllib.parse
import urllib.request

from environments import once
from support import unavailable

CHECKSUMS = {
    "deepmd_kit-3.2.0.tar.gz": "0a3b57d350c2fba26005e9696be1d598d2aea3a76f0fa947d3f63f96220f3530",
    "torch_linear_assignment-0.0.6.tar.gz": (
        "6aad76d3c976b40cf1572e81bed8aedbeafdacb817f290e137c7a76ad58fcd23"
    ),
    "torch_spline_conv-1.2.2.tar.gz": (
        "ed45a81da29f774665dbdd4709d7e534cdf16d2e7006dbd06957f35bd09661b2"
    ),
}


def source_distribution(name, version):
    # `pip download` would run the package's setup.py, which imports torch.
    from pip._internal.models.index import PyPI

    file = f"{name.replace('-', '_')}-{version}.tar.gz"
    page = f"{os.environ.get('PIP_INDEX_URL', PyPI.simple_url).rstrip('/')}/{name}/"

    def fetch(folder):
        listing = urllib.request.urlopen(page, timeout=60).read().decode()
        link = re.search(rf'href="([^"#]*{re.escape(file)})', listing)[1]
        content = urllib.request.urlopen(urllib.parse.urljoin(page, link), timeout=60).read()
        assert hashlib.sha256(content).hexdigest() == CHECKSUMS[file]
        folder.mkdir()
        (folder / file).write_bytes(content)

    try:
        return once(name, file, fetch) / file
    except OSError as error:
        unavailable(f"cannot download {file}: {error}")
