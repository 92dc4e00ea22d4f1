// SPDX-License-Identifier: GPL-2.0
/* /dev/mutastat. A watch lasts as long as its owner's descriptor, so a killed tool leaves nothing. */
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "device.h"
#include "watch.h"

static int device_release(struct inode *inode, struct file *file)
{
	mutastat_watches_delete(file);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.release = device_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0666,
};

/* Returns the file, for the caller to fput(), if @fd is this device. */
struct file *mutastat_device_get(int fd)
{
	struct file *file = fget(fd);

	if (!file || file->f_op == &device_fops)
		return file;
	fput(file);
	return NULL;
}

int __init mutastat_device_init(void)
{
	return misc_register(&device);
}

void mutastat_device_exit(void)
{
	misc_deregister(&device);
}
