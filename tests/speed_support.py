"""Builds that say how each object was made, and servers for them."""

import fcntl
import socket
import subprocess
import time
from contextlib import contextmanager

from support import buildfix

# The lightest header of a framework.
HEADER = '#include "xla/ffi/api/c_api.h"\n'


def returning(value, opening=HEADER):
    return f'{opening}extern "C" int answer() {{ return {value}; }}\n'


class Builder:
    def __init__(self, python, cache):
        self.python, self.cache = python, cache

    def run(self, project, *arguments, **variables):
        variables = {"BUILDFIX_CACHE_DIR": self.cache, "_BUILDFIX_NO_IDLE_WORK": "", **variables}
        options = ("--python", self.python, "--timings", "--json", *arguments)
        result = buildfix("build", project.folder, *options, **variables)
        self.wait_for_idle_work()
        return result

    def build(self, project, *arguments, **variables):
        """How each source was compiled."""
        steps = self.run(project, *arguments, **variables).ok().json["timings"]["steps"]
        return {each["name"]: each["how"] for each in steps if each["how"] != "linked"}

    def wait_for_idle_work(self):
        for path in self.cache.glob("headers/*/lock"):
            with path.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(command, port):
    server = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    try:
        while True:
            assert server.poll() is None, f"{command[0]} has ended"
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield
    finally:
        server.terminate()
        server.wait()
