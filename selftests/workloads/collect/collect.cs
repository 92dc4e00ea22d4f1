// SPDX-License-Identifier: GPL-2.0
// usage: collect.dll ANSWERS THREADS, as ../../collectors.py describes.
using System;
using System.IO;
using System.Threading;

static class Collect {
	const int GarbageBytes = 16384;
	const int LiveEntries = 256;

	static volatile byte[] garbage;

	static void Allocate(long[] steps, int index) {
		var live = new byte[LiveEntries][];

		for (;;)
			live[Interlocked.Increment(ref steps[index]) % LiveEntries] = new byte[GarbageBytes];
	}

	static void Main(string[] args) {
		var answers = new StreamWriter(File.OpenWrite(args[0])) { AutoFlush = true };
		var requests = new StreamReader(Console.OpenStandardInput());
		var steps = new long[int.Parse(args[1])];

		for (int i = 0; i < steps.Length; i++)
			new Thread(index => Allocate(steps, (int)index)) { IsBackground = true }.Start(i);
		for (string line; (line = requests.ReadLine()) != null;) {
			long least = long.MaxValue;

			for (int end = GC.CollectionCount(0) + int.Parse(line); GC.CollectionCount(0) < end;)
				garbage = new byte[GarbageBytes];
			foreach (long done in steps)
				least = Math.Min(least, done);
			answers.Write(least + "\n");
		}
	}
}
