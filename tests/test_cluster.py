"""Runs cluster/scenarios.py, with a real S3 server and Ray cluster, where the only network is loopback."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import ROOT, Program

# Whatever is started in there ends with it.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.mark.full
def test_buckets_and_ray_on_loopback():
    for package in ("ray", "s3fs"):
        pytest.importorskip(package)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin", "/sbin"])
    if not any(shutil.which(server, path=path) for server in ("weed", "moto_server")):
        pytest.skip("needs SeaweedFS's weed, or moto_server")
    loopback_up = ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    probe = [*ISOLATED, *loopback_up, "true"]
    if (
        not shutil.which("unshare", path=path)
        or subprocess.run(probe, env={"PATH": path}, check=False).returncode
    ):
        pytest.skip("needs unshare, ip, and the right to make namespaces")
    # Short, since Ray keeps sockets in it.
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        # Even with usage statistics off, Ray asks cloud metadata services where it runs, unless this says.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = {
            "PATH": path,
            "HOME": home,
            "TMPDIR": home,
            "XPLANE_FIX": str(Program().path),
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
            "RAY_USAGE_STATS_ENABLED": "0",
            # With statistics off, Ray still reports that they are off.
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            # Otherwise Ray finds its own address by asking for a route to a public one.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        inner = [
            sys.executable,
            "-m",
            "pytest",
            "-v",
            "--tb=short",
            "-p",
            "no:cacheprovider",
            ROOT / "tests/cluster/scenarios.py",
        ]
        subprocess.run([*ISOLATED, *loopback_up, *inner], env=environment, check=True, timeout=900)
