// SPDX-License-Identifier: GPL-2.0
/* Does what the clocksource watchdog does on a bad machine, which userspace has no way to. */
#include <linux/module.h>
#include <linux/timex.h>

static int __init distrust_init(void)
{
	mark_tsc_unstable("a test");
	return 0;
}

module_init(distrust_init);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Marks the TSC unstable");
