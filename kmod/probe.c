// SPDX-License-Identifier: GPL-2.0
/* Uprobes that open and close spans. Userspace says where; the module knows no runtime. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "watch.h"

static struct mutastat_probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct mutastat_probe, uprobe.consumer);
}

static bool is_watched_mm(const struct mutastat_watch *watch, const struct mm_struct *mm)
{
	struct task_struct *task;
	bool watched;

	rcu_read_lock();
	task = mutastat_live_thread(watch->pid);
	watched = task && READ_ONCE(task->mm) == mm;
	rcu_read_unlock();
	return watched;
}

static bool wanted_in(struct uprobe_consumer *consumer, COMPAT_UPROBE_FILTER_CTX struct mm_struct *mm)
{
	return is_watched_mm(probe_of(consumer)->watch, mm);
}

/* Returns false if there is no operand, or its memory is not there. */
static bool fetch(struct mutastat_watch *watch, const struct mutastat_operand *operand,
		  struct pt_regs *regs, u64 *value)
{
	unsigned long reg;

	if (!operand->size)
		return false;
	reg = regs_get_register(regs, operand->reg);
	*value = reg;
	/* Little-endian, so the mask leaves only the bytes that were read. */
	if (operand->in_memory &&
	    copy_from_user_nofault(value, (void __user *)(reg + operand->displacement),
				   operand->size)) {
		atomic64_inc(&watch->lost_events);
		return false;
	}
	*value &= operand->mask;
	return true;
}

static unsigned int choose_actions(const struct mutastat_probe *probe, struct pt_regs *regs,
				   struct mutastat_action *chosen)
{
	const struct mutastat_probe_action *from;
	unsigned int count = 0;
	u64 value;

	for (from = probe->actions; from < probe->actions + probe->nr_actions; from++) {
		struct mutastat_action *action = &chosen[count];

		if (from->when.size &&
		    !(fetch(probe->watch, &from->when, regs, &value) && value == from->when.equals))
			continue;
		*action = from->action;
		action->has_id = fetch(probe->watch, &from->id, regs, &action->id);
		action->flag = fetch(probe->watch, &from->flag, regs, &value) && value;
		count++;
	}
	return count;
}

static void fire(struct mutastat_probe *probe, struct pt_regs *regs)
{
	struct mutastat_action actions[MUTASTAT_MAX_ACTIONS];
	struct mutastat_thread *thread;

	rcu_read_lock();
	thread = mutastat_thread_find(probe->watch, current);
	if (thread) {
		atomic64_inc(&probe->hits);
		mutastat_spans_act(thread, actions, choose_actions(probe, regs, actions));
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
		fire(probe, regs);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function, COMPAT_UPROBE_REGS)
{
	fire(probe_of(consumer), regs);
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
		const struct mutastat_span *span = &request->spans[i];
		int index = span->name[0] ? mutastat_span_define(probe->watch, span) : 0;

		if (index < 0)
			return index;
		probe->actions[i] = request->actions[i];
		probe->actions[i].action.span = index;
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
	probe->max_rate = request->max_rate;
	probe->blind = request->blind;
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
		probes->then = probes->count ? probes->then : jiffies;
		probes->list[probes->count] = probe;
		/* Pairs with mutastat_probes_count(). */
		smp_store_release(&probes->count, probes->count + 1);
	}
	mutex_unlock(&probes->mutex);
	return err;
}

static bool is_too_hot(struct mutastat_probes *probes)
{
	unsigned long elapsed = jiffies - probes->then;
	bool hot = false;
	unsigned int i;

	if (elapsed < HZ)
		return false;
	probes->then += elapsed;
	for (i = 0; i < probes->count; i++) {
		struct mutastat_probe *probe = probes->list[i];
		u64 hits = atomic64_read(&probe->hits);

		hot |= probe->max_rate && !probe->capped &&
		       (hits - probe->hits_then) * HZ > (u64)probe->max_rate * elapsed;
		probe->hits_then = hits;
	}
	return hot;
}

static void give_up_on(struct mutastat_watch *watch, const struct mutastat_probe *probe)
{
	struct mutastat_description *description = &watch->description;
	unsigned int i;

	mutex_lock(&watch->mutex);
	for (i = 0; i < probe->nr_actions; i++)
		if (probe->actions[i].action.verb == MUTASTAT_VERB_BEGIN)
			mutastat_threads_end_span(watch, probe->actions[i].action.span);
	if (probe->blind & ~watch->capped_blind)
		scnprintf(description->blind_reason, sizeof(description->blind_reason),
			  "probe %.64s was removed, since it or one capped with it fired too often; raise max-rate in a copy of the profile",
			  probe->name);
	watch->capped_blind |= probe->blind;
	mutex_unlock(&watch->mutex);
}

/* Removes every probe that has a cap, once one is over it, so that ends go with their beginnings. */
static void remove_capped(struct work_struct *work)
{
	struct mutastat_watch *watch = container_of(work, struct mutastat_watch, probes.capping);
	struct mutastat_probes *probes = &watch->probes;
	unsigned int i;

	mutex_lock(&probes->mutex);
	if (!probes->closed) {
		/* Last first, since beginnings were placed after their ends. */
		for (i = probes->count; i--;)
			if (probes->list[i]->max_rate && !probes->list[i]->capped)
				compat_uprobe_unregister(&probes->list[i]->uprobe);
		compat_uprobe_sync();
		for (i = 0; i < probes->count; i++) {
			if (!probes->list[i]->max_rate)
				continue;
			WRITE_ONCE(probes->list[i]->capped, true);
			give_up_on(watch, probes->list[i]);
		}
	}
	mutex_unlock(&probes->mutex);
}

/* For the worker, which would let the cells overflow if it waited for probes to come or go. */
void mutastat_probes_cap(struct mutastat_probes *probes)
{
	if (!mutastat_probes_count(probes) || !mutex_trylock(&probes->mutex))
		return;
	if (!probes->closed && is_too_hot(probes))
		queue_work(mutastat_wq, &probes->capping);
	mutex_unlock(&probes->mutex);
}

void mutastat_probes_init(struct mutastat_probes *probes)
{
	mutex_init(&probes->mutex);
	INIT_WORK(&probes->capping, remove_capped);
}

/* Removes the breakpoints, waits for the handlers and lets go of the files. Hits stay readable. */
void mutastat_probes_close(struct mutastat_probes *probes)
{
	unsigned int i;

	mutex_lock(&probes->mutex);
	if (!probes->closed && probes->count) {
		for (i = 0; i < probes->count; i++)
			if (!probes->list[i]->capped)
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
