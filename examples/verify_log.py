"""Verifies a log and its checkpoint as docs/log-format.md says, with only Python and OpenSSL 3.

Usage: verify_log.py CHECKPOINT PUBLIC_KEY FILE...
"""

import base64
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

DIGEST = rb'"(sha256:[0-9a-f]{64})"'
LINE = re.compile(
    rb'(\{"curbi_log":([12]),"kind":"([a-z]+)",.*'
    rb',"entries":([0-9]+),"previous":%b),"hash":%b\}\n' % (DIGEST, DIGEST)
)
KINDS = {
    b"1": b"verdict rotation".split(),
    b"2": b"verdict rotation review draw labels withdrawal forgetting".split(),
}


def heads(files: list[str]) -> Iterator[tuple[int, str]]:
    """An empty log's head, and the head after each line."""
    head, is_first = (0, "sha256:" + "0" * 64), True
    yield head
    for file in files:
        with open(file, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if not (match := LINE.fullmatch(line)):
                    sys.exit(f"{file}: line {number} is not a log's")
                covered, version, kind, entries, previous, digest = match.groups()
                if kind not in KINDS[version]:
                    sys.exit(f"{file}: line {number} is of an unknown kind")
                if digest.decode() != "sha256:" + hashlib.sha256(covered).hexdigest():
                    sys.exit(f"{file}: line {number} does not match its hash")
                before = (int(entries) - (kind == b"verdict"), previous.decode())
                if before != head and not (is_first and kind == b"rotation"):
                    sys.exit(f"{file}: line {number} does not carry the chain on")
                head, is_first = (int(entries), digest.decode()), False
                yield head


checkpoint = json.loads(Path(sys.argv[1]).read_bytes())
with tempfile.TemporaryDirectory() as folder:
    message, signature = Path(folder, "message"), Path(folder, "signature")
    text = "curbi checkpoint 1\n{entries}\n{head}\n{signed_at}\n".format(**checkpoint)
    message.write_bytes(text.encode())
    signature.write_bytes(base64.b64decode(checkpoint["signature"]))
    openssl = ["openssl", "pkeyutl", "-verify", "-pubin", "-inkey", sys.argv[2]]
    files = ["-rawin", "-in", str(message), "-sigfile", str(signature)]
    subprocess.run(openssl + files, check=True)

signed = (checkpoint["entries"], checkpoint["head"])
if not sum(head == signed for head in heads(sys.argv[3:])):
    sys.exit("the log does not pass through the checkpoint")
print("intact")
