/* SPDX-License-Identifier: GPL-2.0 */
/* Included first, so that on the host the library falls back whatever that kernel has loaded. */
#include <linux/mutastat_device.h>

#undef MUTASTAT_DEVICE
#define MUTASTAT_DEVICE "/proc/self/no-such-device"
