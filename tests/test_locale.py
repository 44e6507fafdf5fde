"""A decimal comma changes nothing, in the program or in a process that loads the library."""

import os
import shutil
import subprocess
import sys

import pytest

from support import TESTDATA
from support.package import stage_package

RUN = TESTDATA / "fp8-model"

# A C program starts in the C locale whatever the environment says, so only a host that calls setlocale can
# show the fault. This one reads and writes fractions in every way that the library does.
HOST = """
import locale, pathlib, sys, xplane_fix
locale.setlocale(locale.LC_ALL, "")
run, device, saved, logs = sys.argv[1:]
report = xplane_fix.analyze(run, device=device, jobs=2)
report.save(saved)
for each in (report, xplane_fix.analyze(saved)):
    print(*(each.render(form) for form in ("text", "json", "csv", "html")))
    print(each.explain("nvjet"), each.roofline("svg", bandwidth=2.5e12), each.diff(report).text)
    print(each.check(min_tensor_core_share=83.5).text)
print(xplane_fix.fix(run, output=logs, force=True)[0], xplane_fix.fix(run, output=logs).rows)
print(xplane_fix.op_stats(run).hex())
print(locale.localeconv()["decimal_point"])
"""


@pytest.fixture
def comma(tmp_path):
    """An environment whose locale has a decimal comma."""
    if not shutil.which("localedef"):
        pytest.skip("needs localedef")
    source, characters = tmp_path / "comma.txt", tmp_path / "characters.txt"
    source.write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    entries = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    characters.write_text(f"<code_set_name> ANSI_X3.4-1968\nCHARMAP\n{entries}END CHARMAP\n")
    command = ["localedef", "-c", "-i", source, "-f", characters, tmp_path / "comma"]
    subprocess.run(command, check=False, capture_output=True)  # it warns of the categories left out
    others = {name: value for name, value in os.environ.items() if not name.startswith("LC_")}
    environment = others | {"LOCPATH": str(tmp_path), "LC_NUMERIC": "comma", "LANG": "C"}
    assert subprocess.check_output(["locale", "decimal_point"], env=environment, text=True) == ",\n"
    return environment


def test_the_program_ignores_a_decimal_comma(xf, comma):
    commands = [["report", "--format", form] for form in ("text", "json", "csv")]
    for command in [*commands, ["check", "--min-tensor-core-share", "12.5"]]:
        assert xf(*command, RUN, env=comma).stdout == xf(*command, RUN).stdout


def test_the_library_ignores_its_hosts_decimal_comma_and_leaves_it_set(comma, tmp_path):
    device = tmp_path / "device.json"
    device.write_text('{"peak_flops": {"fp8": 1.9789e15}}')
    comma |= {"PYTHONPATH": str(stage_package(tmp_path / "package")), "PYTHONUTF8": "1"}
    command = [sys.executable, "-c", HOST, RUN, device, tmp_path / "saved.json", tmp_path / "logs"]
    with_comma, with_point = (
        subprocess.check_output(command, env=comma | {"LC_NUMERIC": name}).splitlines()
        for name in ("comma", "C")
    )
    assert (with_comma.pop(), with_point.pop()) == (b",", b".")
    assert with_comma == with_point
