/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_DEVICE_H
#define MUTASTAT_DEVICE_H

struct file *mutastat_device_get(int fd);
int mutastat_device_init(void);
void mutastat_device_exit(void);

#endif
