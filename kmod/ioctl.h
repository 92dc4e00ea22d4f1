/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_IOCTL_H
#define MUTASTAT_IOCTL_H

struct file;

long mutastat_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

#endif
