"""Does flops in plain Python. A comment names the function of each line that does millions."""
import math
import multiprocessing
import statistics
import sys
import threading

VALUES = [1.5] * 100000


class Größe:
    def total(self, times):
        for _ in range(times):
            sum(VALUES)  # Größe.total


def in_thread():
    for _ in range(20):
        math.fsum(VALUES)  # in_thread


def in_child():
    for _ in range(20):
        sum(VALUES)  # in_child


def through_library():
    for _ in range(20):
        statistics.fmean(VALUES)  # through_library


def recursive(depth):
    if depth:
        return recursive(depth - 1)
    for _ in range(20):
        sum(VALUES)  # recursive


if __name__ == "__main__":
    child = multiprocessing.get_context(sys.argv[1]).Process(target=in_child)
    child.start()
    child.join()
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    Größe().total(20)
    through_library()
    recursive(500)
