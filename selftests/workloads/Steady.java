// SPDX-License-Identifier: GPL-2.0

/**
 * usage: Steady SECONDS
 *
 * Computes, and replaces a live set slowly, so that collections are as far
 * apart on a fast machine as on a slow one.
 */
public class Steady {
	private static final int LIVE_OBJECTS = 200_000;
	private static final long NS_PER_OBJECT = 10_000;

	public static void main(String[] args) {
		byte[][] live = new byte[LIVE_OBJECTS][];
		long start = System.nanoTime();
		long objects = Long.parseLong(args[0]) * 1_000_000_000 / NS_PER_OBJECT;

		for (long made = 0; made < objects; ) {
			long due = (System.nanoTime() - start) / NS_PER_OBJECT;

			while (made < due)
				live[(int)(made++ % LIVE_OBJECTS)] = new byte[32];
		}
	}
}
