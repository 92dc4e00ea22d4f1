// SPDX-License-Identifier: GPL-2.0
/* Uprobes that open and close spans. Userspace says where; the module knows no runtime. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "watch.h"

static struct mutastat_probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct mutastat_probe, uprobe.consumer);
}

static bool is_watched_mm(const struct mutastat_watch *watch, const struct mm_struct *mm)
{
	struct task_struct *leader, *task;
	struct mm_struct *watched = NULL;

	rcu_read_lock();
	leader = pid_task(watch->pid, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, task) {
			watched = READ_ONCE(task->mm);
			if (watched)
				break;
		}
	}
	rcu_read_unlock();
	return watched == mm;
}

static bool wanted_in(struct uprobe_consumer *consumer, COMPAT_UPROBE_FILTER_CTX struct mm_struct *mm)
{
	return is_watched_mm(probe_of(consumer)->watch, mm);
}

static void fire(struct mutastat_probe *probe)
{
	struct mutastat_thread *thread;

	rcu_read_lock();
	thread = mutastat_thread_find(probe->watch, current);
	if (thread) {
		atomic64_inc(&probe->hits);
		mutastat_spans_act(thread, probe->actions, probe->nr_actions);
	}
	rcu_read_unlock();
}

static int on_entry(struct uprobe_consumer *consumer, COMPAT_UPROBE_REGS)
{
	struct mutastat_probe *probe = probe_of(consumer);

	/* A forked child inherits the breakpoint. One made by vfork() shares it. */
	if (task_tgid(current) != probe->watch->pid)
		return is_watched_mm(probe->watch, current->mm) ? 0 : UPROBE_HANDLER_REMOVE;
	if (!consumer->ret_handler)
		fire(probe);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function, COMPAT_UPROBE_REGS)
{
	fire(probe_of(consumer));
	return 0;
}

static int check_file(struct file *file, const struct mutastat_probe_request *request,
		      struct netlink_ext_ack *extack)
{
	struct inode *inode = d_real_inode(file->f_path.dentry);

	if (!S_ISREG(inode->i_mode) || !(file->f_mode & FMODE_READ)) {
		NL_SET_ERR_MSG(extack, "a probe needs a regular file, open for reading");
		return -EBADF;
	}
	/* Registration reads the file while it holds up every fork. */
	if (str_has_prefix(inode->i_sb->s_type->name, "fuse")) {
		NL_SET_ERR_MSG(extack, "a file on FUSE cannot be probed; run a copy from another filesystem");
		return -EOPNOTSUPP;
	}
	if (max(request->offset, request->semaphore) >= (u64)i_size_read(inode)) {
		NL_SET_ERR_MSG(extack, "the probe's offset is past the end of its file");
		return -EINVAL;
	}
	return 0;
}

static int define_actions(struct mutastat_probe *probe,
			  const struct mutastat_probe_request *request)
{
	unsigned int i;

	for (i = 0; i < request->nr_actions; i++) {
		const struct mutastat_span *span = &request->actions[i].span;
		int index = span->name[0] ? mutastat_span_define(probe->watch, span) : 0;

		if (index < 0)
			return index;
		probe->actions[i].verb = request->actions[i].verb;
		probe->actions[i].span = index;
	}
	probe->nr_actions = i;
	return 0;
}

static int place(struct mutastat_probe *probe, const struct mutastat_probe_request *request,
		 struct netlink_ext_ack *extack)
{
	struct file *file = fget(request->fd);
	int err;

	if (!file) {
		NL_SET_ERR_MSG(extack, "the probe's descriptor is not open");
		return -EBADF;
	}
	err = check_file(file, request, extack);
	if (err)
		goto out;
	err = define_actions(probe, request);
	if (err) {
		NL_SET_ERR_MSG(extack, "the watch has too many spans");
		goto out;
	}
	probe->uprobe.inode = d_real_inode(file->f_path.dentry);
	probe->uprobe.offset = request->offset;
	probe->uprobe.consumer.filter = wanted_in;
	probe->uprobe.consumer.handler = on_entry;
	probe->uprobe.consumer.ret_handler = request->at_return ? on_return : NULL;
	err = compat_uprobe_register(&probe->uprobe, request->semaphore);
	if (err) {
		NL_SET_ERR_MSG(extack, "the kernel cannot probe that instruction");
		/* ENOTSUPP is not for userspace. */
		err = err == -ENOTSUPP ? -EOPNOTSUPP : err;
		goto out;
	}
	/* The uprobe does not hold its inode. */
	probe->path = file->f_path;
	path_get(&probe->path);
out:
	fput(file);
	return err;
}

/* The caller has checked for CAP_SYS_ADMIN. */
int mutastat_probe_add(struct mutastat_watch *watch, const struct mutastat_probe_request *request,
		       struct netlink_ext_ack *extack)
{
	struct mutastat_probes *probes = &watch->probes;
	size_t name_size = strlen(request->name) + 1;
	struct mutastat_probe *probe;
	int err;

	/* Integrity lockdown allows uprobes; confidentiality lockdown refuses them to tracefs. */
	if (security_locked_down(LOCKDOWN_TRACEFS)) {
		NL_SET_ERR_MSG(extack, "kernel lockdown (confidentiality) forbids probes");
		return -EPERM;
	}
	probe = kzalloc(struct_size(probe, name, name_size), GFP_KERNEL_ACCOUNT);
	if (!probe)
		return -ENOMEM;
	probe->watch = watch;
	memcpy(probe->name, request->name, name_size);

	mutex_lock(&probes->mutex);
	if (probes->closed) {
		NL_SET_ERR_MSG(extack, "the process has exited");
		err = -ESRCH;
	} else if (probes->count == MUTASTAT_MAX_PROBES) {
		NL_SET_ERR_MSG(extack, "a watch can have 128 probes");
		err = -E2BIG;
	} else {
		err = place(probe, request, extack);
	}
	if (err) {
		kfree(probe);
	} else {
		probes->list[probes->count] = probe;
		/* Pairs with mutastat_probes_count(). */
		smp_store_release(&probes->count, probes->count + 1);
	}
	mutex_unlock(&probes->mutex);
	return err;
}

/* Removes the breakpoints, waits for the handlers and lets go of the files. Hits stay readable. */
void mutastat_probes_close(struct mutastat_probes *probes)
{
	unsigned int i;

	mutex_lock(&probes->mutex);
	if (!probes->closed && probes->count) {
		for (i = 0; i < probes->count; i++)
			compat_uprobe_unregister(&probes->list[i]->uprobe);
		compat_uprobe_sync();
		for (i = 0; i < probes->count; i++)
			path_put(&probes->list[i]->path);
	}
	probes->closed = true;
	mutex_unlock(&probes->mutex);
}

void mutastat_probes_free(struct mutastat_probes *probes)
{
	unsigned int i;

	for (i = 0; i < probes->count; i++)
		kfree(probes->list[i]);
}
