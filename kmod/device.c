// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/mutastat. The library maps its pages from it. A tool holds it open to own
 * watches, so that a killed tool leaves nothing behind.
 */
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "client.h"
#include "device.h"
#include "ioctl.h"
#include "watch.h"

#define PHASE_SLOT_SIZE sizeof(struct mutastat_phase_slot)
/* Between the two areas: one page for all that is written to slots which no thread has. */
#define SCRAP_OFFSET (MUTASTAT_PHASES_OFFSET - PAGE_SIZE)

struct device_file {
	struct mutastat_client *client;		/* set once */
	bool owns_watches;
	struct mutex follow_mutex;
	struct mutastat_watch *followed;	/* set once, under it */
	struct mutastat_user *follower;
	bool follows_timeline;
	u64 announced;				/* the events that the reader has been told of */
};

static int device_open(struct inode *inode, struct file *file)
{
	struct device_file *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);

	if (!state)
		return -ENOMEM;
	mutex_init(&state->follow_mutex);
	file->private_data = state;
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct device_file *state = file->private_data;

	if (state->owns_watches)
		mutastat_watches_delete(file);
	if (state->followed) {
		mutastat_events_unsubscribe(state->followed, state->follows_timeline);
		mutastat_user_uncharge(state->follower, USE_FOLLOWS, 1);
	}
	if (state->client)
		mutastat_client_close(state->client);
	kfree(state);
	return 0;
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct device_file *state = file->private_data;
	struct mutastat_watch *watch = READ_ONCE(state->followed);
	bool ended;

	if (!watch)
		return EPOLLERR;
	poll_wait(file, &watch->events.readers, wait);
	if (!mutastat_may_read(file, watch))
		return EPOLLERR;
	/* Pairs with wq_has_sleeper(), and the load with the release, in events.c. */
	smp_mb();
	ended = smp_load_acquire(&watch->events.ended);	/* See above. */
	return (ended ? EPOLLHUP : 0) |
	       (READ_ONCE(watch->events.next) != READ_ONCE(state->announced) ? EPOLLIN : 0);
}

/* Never blocks. */
static ssize_t device_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct device_file *state = file->private_data;
	struct mutastat_watch *watch = READ_ONCE(state->followed);
	u64 next;

	if (!watch || size < sizeof(next))
		return -EINVAL;
	/* Before the check, so that it cannot count a setuid program's events. */
	next = READ_ONCE(watch->events.next);
	if (!mutastat_may_read(file, watch))
		return -EACCES;
	WRITE_ONCE(state->announced, next);
	return copy_to_user(to, &next, sizeof(next)) ? -EFAULT : sizeof(next);
}

static vm_fault_t device_fault(struct vm_fault *vmf)
{
	struct mutastat_client *client = vmf->vma->vm_private_data;
	unsigned long offset = vmf->pgoff << PAGE_SHIFT;

	/* So that the limit on threads bounds what can be pinned. */
	if (offset >= MUTASTAT_PHASES_OFFSET) {
		unsigned long slot = (offset - MUTASTAT_PHASES_OFFSET) / PHASE_SLOT_SIZE;

		if (!xa_find(&client->slots, &slot, slot + PAGE_SIZE / PHASE_SLOT_SIZE - 1,
			     XA_PRESENT))
			offset = SCRAP_OFFSET;
	} else if (!mutastat_client_peek(client, offset) && !mutastat_client_pay(client, PAGE_SIZE)) {
		/* These clocks are of slots that no thread has had, which the library never reads. */
		return VM_FAULT_SIGBUS;
	}
	vmf->page = mutastat_client_page(client, offset >> PAGE_SHIFT);
	if (!vmf->page)
		return VM_FAULT_OOM;
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct device_vm_ops = {
	.fault = device_fault,
};

static bool maps_area(const struct vm_area_struct *vma, unsigned long offset, unsigned long size)
{
	return vma->vm_pgoff == offset >> PAGE_SHIFT && vma->vm_end - vma->vm_start == size;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	bool clocks = maps_area(vma, MUTASTAT_CLOCKS_OFFSET, MUTASTAT_CLOCKS_SIZE);
	struct device_file *state = file->private_data;
	struct mutastat_client *client;

	if (!clocks && !maps_area(vma, MUTASTAT_PHASES_OFFSET, MUTASTAT_PHASES_SIZE))
		return -EINVAL;
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & (VM_EXEC | (clocks ? VM_WRITE : 0)))
		return -EACCES;
	client = mutastat_client_open(&state->client);
	if (IS_ERR(client))
		return PTR_ERR(client);
	/* The descriptor may have come from another process. */
	if (client->pid != task_tgid(current) || client->mm != vma->vm_mm)
		return -EBUSY;

	/* VM_IO keeps mlockall() from filling the areas, and MADV_DOFORK from sharing them. */
	compat_vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | VM_IO,
			    VM_MAYEXEC | (clocks ? VM_MAYWRITE : 0));
	vma->vm_ops = &device_vm_ops;
	vma->vm_private_data = client;
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.poll = device_poll,
	.read = device_read,
	.mmap = device_mmap,
	.unlocked_ioctl = mutastat_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0666,
};

static struct file *file_of(int fd)
{
	struct file *file = fget(fd);

	if (!file || file->f_op == &device_fops)
		return file;
	fput(file);
	return NULL;
}

/* Returns the file, for the caller to make an owner and fput(), if @fd is this device. */
struct file *mutastat_device_get(int fd)
{
	struct file *file = file_of(fd);

	if (file)
		WRITE_ONCE(((struct device_file *)file->private_data)->owns_watches, true);
	return file;
}

static int follow(struct file *file, struct mutastat_watch *watch, u64 first, bool timeline)
{
	struct device_file *state = file->private_data;
	int err;

	if (state->followed)
		return -EBUSY;
	/* Limited, since following a watch keeps its memory even once it is deleted. */
	state->follower = mutastat_user_charge(mutastat_is_privileged(file), USE_FOLLOWS, 1);
	if (IS_ERR(state->follower))
		return PTR_ERR(state->follower);
	err = mutastat_events_subscribe(watch, timeline);
	if (err) {
		mutastat_user_uncharge(state->follower, USE_FOLLOWS, 1);
		return err;
	}
	state->follows_timeline = timeline;
	WRITE_ONCE(state->announced, first);
	WRITE_ONCE(state->followed, watch);
	return 0;
}

/* Makes @fd readable whenever @watch has events from number @first on. */
int mutastat_device_follow(int fd, struct mutastat_watch *watch, u64 first, bool timeline)
{
	struct file *file = file_of(fd);
	struct device_file *state;
	int err;

	if (!file)
		return -EBADF;
	state = file->private_data;
	mutex_lock(&state->follow_mutex);
	err = follow(file, watch, first, timeline);
	mutex_unlock(&state->follow_mutex);
	fput(file);
	return err;
}

int __init mutastat_device_init(void)
{
	return misc_register(&device);
}

void mutastat_device_exit(void)
{
	misc_deregister(&device);
}
