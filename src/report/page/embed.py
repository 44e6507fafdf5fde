#!/usr/bin/env python3
"""embed.py OUT.c FILE...: makes page.css the C string xf_page_css, and so on."""

import sys
from pathlib import Path


def definition(path: Path) -> str:
    # Numbers, since C promises only 4,095 characters in a string literal.
    lines = (",".join(map(str, line)) for line in path.read_text("ascii").encode().splitlines(keepends=True))
    return f"const char xf_{path.name.replace('.', '_')}[] = {{\n" + ",\n".join(lines) + ",0};\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(definition(Path(name)) for name in sys.argv[2:]))
