# SPDX-License-Identifier: GPL-2.0
"""usage: sleepers.py COUNT. That many processes of 20 threads, until the input ends."""

import _thread
import os
import sys
import time

for _ in range(int(sys.argv[1]) - 1):
    if not os.fork():
        break
else:
    print("ready", flush=True)
_thread.stack_size(1 << 16)
for _ in range(19):
    _thread.start_new_thread(time.sleep, (1e6,))
os.read(0, 1)
os._exit(0)
