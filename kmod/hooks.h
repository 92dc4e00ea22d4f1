/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_HOOKS_H
#define MUTASTAT_HOOKS_H

#include <linux/mutastat.h>

int mutastat_hooks_get(void);
enum mutastat_clock mutastat_hooks_clock(void);
void mutastat_hooks_put(void);
int mutastat_hooks_init(void);
void mutastat_hooks_exit(void);

#endif
