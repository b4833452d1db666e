"""`mutaflow serve stdio` and `serve socket`: answer an editor in the Mutation Server Protocol."""

from argparse import ArgumentParser, Namespace

from mutaflow.model.errors import UsageError
from mutaflow.servers.editor import Server

_LOOPBACK = "127.0.0.1"
_PORTS = range(1 << 16)


def configure(parser: ArgumentParser) -> None:
    channel = "speak on the standard streams, or on a TCP socket"
    parser.add_argument("channel", choices=("stdio", "socket"), help=channel)
    port = "with socket: the port to listen on; 0 takes a free one"
    parser.add_argument("--port", type=int, metavar="N", help=port)
    address = f"with socket: the address to listen on; by default, {_LOOPBACK}"
    parser.add_argument("--address", metavar="HOST", help=address)


def main(arguments: Namespace) -> None:
    server = Server(arguments.pipeline)
    if arguments.channel == "stdio":
        for flag in ("port", "address"):
            if getattr(arguments, flag) is not None:
                raise UsageError(f"--{flag} means nothing to `serve stdio`", "Leave it out, or use `serve socket`.")
        server.serve_stdio()
    elif arguments.port is None or arguments.port not in _PORTS:
        raise UsageError("`serve socket` needs a port", f"Give --port a number from 0 to {_PORTS[-1]}.")
    else:
        is_default = arguments.address in (None, "", "localhost")
        server.serve_socket(_LOOPBACK if is_default else arguments.address, arguments.port)
