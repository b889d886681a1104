# Runs the whole ClickHouse server that some chDB wheels hold. Arguments: the wheel's folder, then the server's own.
import ctypes
import glob
import os
import sys

folder, *arguments = sys.argv[1:]
(library,) = glob.glob(os.path.join(glob.escape(folder), "chdb", "_chdb*.so"))
words = [os.fsencode(word) for word in ["clickhouse-server", *arguments]]
argv = (ctypes.c_char_p * (len(words) + 1))(*words, None)
# mainEntryClickHouseServer(int, char **), as C++ spells it for the linker.
os._exit(ctypes.CDLL(library)._Z25mainEntryClickHouseServeriPPc(len(words), argv))
