"""Starts TensorBoard or an older XProf on loopback. It runs in that server's own environment.

Usage: other_server.py tensorboard|xprof-VERSION --logdir DIR --port PORT --grpc_port PORT
"""

import argparse
import os
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("server")
parser.add_argument("--logdir")
parser.add_argument("--port")
parser.add_argument("--grpc_port")
arguments = parser.parse_args()

if arguments.server == "tensorboard":
    program = Path(sys.executable).with_name("tensorboard")
    flags = ["--logdir", arguments.logdir, "--port", arguments.port, "--host=127.0.0.1", "--load_fast=false"]
    os.execv(program, [program, *flags])

# The older XProf's own command listens on every address, for HTTP and for its gRPC worker. This is the same
# plugin in the same web server, converting in its own process.
from xprof import server  # noqa: E402

context = server.TBContext(
    arguments.logdir, server.DataProvider(arguments.logdir), server.TBContext.Flags(False)
)
server.run_server(server.ProfilePluginLoader().load(context), "127.0.0.1", int(arguments.port))
