"""Runs a local sandbox's commands inside that sample's recording.

A recording follows one process tree, and Inspect starts every sample's commands from its own. So a
server is recorded, and Inspect starts a client in each command's place. The client hands over its
descriptors, folder and environment, and ends as the command does.

This file is run by its path, and imports nothing of the package.
"""

import contextlib
import marshal
import os
import signal
import socket
import sys


def server(address: str) -> list[str]:
    """`address` must be in a folder that only this user can enter."""
    return [sys.executable, "-I", "-S", __file__, "serve", address]


def client(address: str) -> list[str]:
    return [sys.executable, "-I", "-S", __file__, "ask", address]


def _serve(address: str) -> None:
    import threading

    def accept() -> None:
        while True:
            threading.Thread(target=_run, args=[listener.accept()[0]], daemon=True).start()

    listener = socket.create_server(address, family=socket.AF_UNIX)
    threading.Thread(target=accept, daemon=True).start()
    id = os.environ["TURNTRACE_SOCKET"].rpartition("-")[2]
    print(f"recording {id} of a local sandbox", flush=True)
    sys.stdin.read()


def _run(stream: socket.socket) -> None:
    import select
    import subprocess

    with stream, contextlib.suppress(OSError, EOFError):
        _, descriptors, _, _ = socket.recv_fds(stream, 1, 3)
        try:
            with stream.makefile("rb") as request:
                argv, cwd, env = marshal.load(request)
            stdin, stdout, stderr = descriptors
            env[b"TURNTRACE_SOCKET"] = os.environb[b"TURNTRACE_SOCKET"]
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            os.write(descriptors[2], f"{error}\n".encode())
            return
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        with open(os.pidfd_open(process.pid), "rb") as ended:
            # A client only goes early when Inspect kills it, at a timeout or a limit.
            if stream.fileno() in select.select([stream.fileno(), ended.fileno()], [], [])[0]:
                os.killpg(process.pid, signal.SIGKILL)
        stream.sendall(str(process.wait()).encode())


def _ask(address: str, argv: list[str]) -> None:
    # Python adds to its own environment as it starts.
    with open("/proc/self/environ", "rb") as file:
        env = dict(it.split(b"=", 1) for it in file.read().split(b"\0") if b"=" in it)
    with socket.socket(socket.AF_UNIX) as stream:
        stream.connect(address)
        socket.send_fds(stream, [b"."], [0, 1, 2])
        stream.sendall(marshal.dumps((argv, os.getcwd(), env)))
        status = int(stream.recv(16) or 126)
    if status < 0:
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        _serve(sys.argv[2])
    else:
        _ask(sys.argv[2], sys.argv[3:])
