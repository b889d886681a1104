# Runs standard input on the engine of a chDB wheel that holds no server, and prints its error, if any.
# Arguments: the wheel's folder and a config file. That engine starts only once in a process.
import ctypes
import glob
import os
import sys


class Result(ctypes.Structure):
    _fields_ = [("answer_and_counters", ctypes.c_uint64 * 6), ("error", ctypes.c_char_p)]


folder, config = sys.argv[1:]
(library,) = glob.glob(os.path.join(glob.escape(folder), "chdb", "_chdb*.so"))
query = ctypes.CDLL(library).query_stable_v2
query.restype = ctypes.POINTER(Result)
words = [b"clickhouse", b"--multiquery", os.fsencode(f"--config-file={config}"), b"--query=" + sys.stdin.buffer.read()]
sys.stdout.buffer.write(query(len(words), (ctypes.c_char_p * len(words))(*words)).contents.error or b"")
