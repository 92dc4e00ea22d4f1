// SPDX-License-Identifier: GPL-2.0
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.ref.WeakReference;

/** usage: Collect ANSWERS THREADS, as ../collectors.py describes. */
public class Collect extends Thread {
	private static final int GARBAGE_BYTES = 16384;
	private static final int LIVE_ENTRIES = 256;

	private static volatile byte[] garbage;
	private volatile long steps;

	@Override
	public void run() {
		byte[][] live = new byte[LIVE_ENTRIES][];

		for (;; steps++)
			live[(int)(steps % LIVE_ENTRIES)] = new byte[GARBAGE_BYTES];
	}

	private static void causeCollection() {
		WeakReference<Object> sentinel = new WeakReference<>(new Object());

		while (!sentinel.refersTo(null))
			garbage = new byte[GARBAGE_BYTES];
	}

	public static void main(String[] args) throws IOException {
		BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
		PrintStream answers = new PrintStream(args[0]);
		Collect[] threads = new Collect[Integer.parseInt(args[1])];

		for (int i = 0; i < threads.length; i++) {
			threads[i] = new Collect();
			threads[i].setDaemon(true);
			threads[i].start();
		}
		for (String line; (line = requests.readLine()) != null;) {
			long least = Long.MAX_VALUE;

			for (int left = Integer.parseInt(line); left > 0; left--)
				causeCollection();
			for (Collect thread : threads)
				least = Math.min(least, thread.steps);
			answers.print(Long.toString(least).concat("\n"));
		}
	}
}
