"""The worker process: it starts SWI-Prolog through pyswip, and leaves the rest to server.pl."""

import os
import threading
import time


def leave_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    from pyswip import Prolog

    threading.Thread(target=leave_with_parent, args=(os.getppid(),), daemon=True).start()
    list(Prolog.query("getenv('GLEANER_SERVER', File), load_files(File, []), gleaner_server:serve"))
