import time


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


def nap(n: int) -> int:
    """Wait half a second."""
    time.sleep(0.5)
    return n
