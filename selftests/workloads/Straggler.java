// SPDX-License-Identifier: GPL-2.0

/** Asks for cheap safepoints while a thread is in long copies, which never poll for one. */
public class Straggler extends Thread {
	private static final byte[] DATA = new byte[64 << 20];

	@Override
	public void run() {
		for (;;)
			System.arraycopy(DATA, 0, DATA, 1, DATA.length - 1);
	}

	public static void main(String[] args) throws InterruptedException {
		Thread thread = new Straggler();

		thread.setName("straggler");
		thread.start();
		thread.getStackTrace();
		System.out.println("ready");
		for (;;) {
			Thread.sleep(20);
			thread.getStackTrace();
		}
	}
}
