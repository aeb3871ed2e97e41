"""On the PYTHONPATH, this takes the network from every Python process, and notes each attempt to use it."""

import os
import sys


def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        address = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments
    else:
        return
    if address[0] != "127.0.0.1":
        with open(os.environ["NETWORK_ATTEMPTS"], "a", encoding="utf-8") as attempts:
            print(event, address[0], file=attempts)
        raise OSError("There is no network.")


sys.addaudithook(refuse_the_network)
