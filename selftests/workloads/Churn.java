// SPDX-License-Identifier: GPL-2.0

/**
 * usage: Churn SECONDS THREADS LIVE_MB
 *
 * Allocates as fast as it can while keeping a live set, part of which it keeps
 * replacing. Prints "ready" once the live set is built.
 */
public class Churn extends Thread {
	private static final int ENTRY_BYTES = 256;
	private static final int GARBAGE_BYTES = 4096;
	private static final int GARBAGE_PER_ENTRY = 4;
	private static final int ARRAY_HEADER_BYTES = 16;

	private static volatile boolean done;

	private final byte[][] live;
	/* A field, so that the compiler cannot drop the allocation. */
	private volatile byte[] garbage;

	private Churn(int index, long liveBytes) {
		super("churn-".concat(Integer.toString(index)));
		live = new byte[(int)Math.max(1, liveBytes / ENTRY_BYTES)][];
		for (int i = 0; i < live.length; i++)
			live[i] = newEntry();
	}

	private static byte[] newEntry() {
		return new byte[ENTRY_BYTES - ARRAY_HEADER_BYTES];
	}

	@Override
	public void run() {
		for (int next = 0; !done; next = (next + 1) % live.length) {
			for (int i = 0; i < GARBAGE_PER_ENTRY; i++)
				garbage = new byte[GARBAGE_BYTES];
			live[next] = newEntry();
		}
	}

	public static void main(String[] args) throws InterruptedException {
		if (args.length != 3) {
			System.err.println("usage: Churn SECONDS THREADS LIVE_MB");
			System.exit(2);
		}
		Churn[] threads = new Churn[Integer.parseInt(args[1])];
		long liveBytes = Long.parseLong(args[2]) << 20;

		for (int i = 0; i < threads.length; i++)
			threads[i] = new Churn(i, liveBytes / threads.length);
		System.out.println("ready");
		for (Churn thread : threads)
			thread.start();
		Thread.sleep((long)(Double.parseDouble(args[0]) * 1000));
		done = true;
		for (Churn thread : threads)
			thread.join();
	}
}
