// SPDX-License-Identifier: GPL-2.0

import java.util.concurrent.locks.LockSupport;

/**
 * usage: Sleepers COUNT
 *
 * Starts that many threads that do nothing, says so, and does nothing itself.
 */
public class Sleepers extends Thread {
	@Override
	public void run() {
		for (;;)
			LockSupport.park();
	}

	public static void main(String[] args) {
		for (int i = Integer.parseInt(args[0]); i > 0; i--)
			new Sleepers().start();
		System.out.println("ready");
		new Sleepers().run();
	}
}
