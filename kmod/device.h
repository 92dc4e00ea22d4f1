/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_DEVICE_H
#define MUTASTAT_DEVICE_H

#include <linux/types.h>

struct mutastat_watch;

struct file *mutastat_device_get(int fd);
int mutastat_device_follow(int fd, struct mutastat_watch *watch, u64 first, bool timeline);
int mutastat_device_init(void);
void mutastat_device_exit(void);

#endif
