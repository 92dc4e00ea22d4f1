// SPDX-License-Identifier: GPL-2.0
// Keeps replacing a live set until it is killed. Prints "ready" once the set is built.

var live = new object[400_000];

for (long i = 0;; i++) {
	live[i % live.Length] = new byte[64];
	if (i == live.Length)
		System.Console.WriteLine("ready");
}
