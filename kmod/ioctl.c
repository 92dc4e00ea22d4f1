// SPDX-License-Identifier: GPL-2.0
/* The library's requests. Each is about the caller's own process, so none needs an access check. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "hooks.h"
#include "ioctl.h"
#include "phases.h"
#include "slot.h"
#include "snapshot.h"

static int get_info(void __user *arg)
{
	struct mutastat_device_info info = {
		.version = MUTASTAT_DEVICE_VERSION,
		.clock = mutastat_hooks_clock(),
		.cycles_per_second = mutastat_clock.cycles_per_second,
	};

	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

/* Returns the verb. */
static int read_span(struct mutastat_span *span, const void __user *arg)
{
	struct mutastat_device_span request;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.kind > MUTASTAT_SPAN_KIND_MAX || request.verb > MUTASTAT_VERB_LABEL ||
	    request.generation > MUTASTAT_GENERATION_MAX ||
	    request.flags & ~MUTASTAT_SPAN_FLAG_COLLECTION)
		return -EINVAL;
	*span = (struct mutastat_span){
		.kind = request.kind,
		.flags = request.flags,
		.generation = request.generation,
		.self_reported = true,
	};
	return strscpy(span->name, request.name, sizeof(span->name)) > 0 ? request.verb : -EINVAL;
}

static int mark(const void __user *arg)
{
	struct mutastat_thread *thread;
	struct mutastat_span span;
	int verb = read_span(&span, arg);

	if (verb < 0)
		return verb;
	rcu_read_lock();
	for_each_view_of(thread, current)
		mutastat_spans_mark(thread, &span, verb);
	rcu_read_unlock();
	return 0;
}

static int collected(const void __user *arg)
{
	struct mutastat_device_collection request;
	struct mutastat_thread *thread;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.kind > MUTASTAT_COLLECTION_KIND_MAX || request.flag > 1)
		return -EINVAL;
	rcu_read_lock();
	for_each_view_of(thread, current) {
		WRITE_ONCE(thread->watch->spans.self_reported, true);
		mutastat_spans_act(thread, &(struct mutastat_action){
			.verb = MUTASTAT_VERB_COLLECTED,
			.has_kind = true,
			.has_id = true,
			.kind = request.kind,
			.flag = request.flag,
			.id = request.id,
		}, 1);
	}
	rcu_read_unlock();
	return 0;
}

static int add_value(const void __user *arg)
{
	struct mutastat_device_value request;
	struct mutastat_watch *watch;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (!request.name[0] || !memchr(request.name, 0, sizeof(request.name)) ||
	    request.style > MUTASTAT_STYLE_MAX || request.value > S64_MAX || request.reserved)
		return -EINVAL;
	rcu_read_lock();
	for_each_watch_of(watch, task_tgid(current))
		mutastat_series_add_own(watch, &request);
	rcu_read_unlock();
	return 0;
}

static int define_span(struct mutastat_client *client, void __user *arg)
{
	struct mutastat_span span;
	int verb = read_span(&span, arg);

	return verb < 0 ? verb : mutastat_phases_define(client, &span);
}

static int take_slot(struct mutastat_client *client, void __user *unused)
{
	struct mutastat_slot *slot = mutastat_slot_own(client);

	return IS_ERR(slot) ? PTR_ERR(slot) : slot->index;
}

static int set_role(struct mutastat_client *client, void __user *arg)
{
	struct mutastat_device_role request;
	struct mutastat_slot *slot;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.role > MUTASTAT_ROLE_MAX || request.generation > MUTASTAT_GENERATION_MAX)
		return -EINVAL;
	slot = mutastat_slot_own(client);
	if (IS_ERR(slot))
		return PTR_ERR(slot);
	WRITE_ONCE(client->self_reported, true);
	/* A watch that is attaching either sees the role, or has its record seen. */
	smp_store_mb(slot->role, mutastat_pack_role(request.role, request.generation));
	rcu_read_lock();
	mutastat_thread_reconsider(current, NULL);
	rcu_read_unlock();
	return 0;
}

static int start_watch(struct mutastat_client *client, void __user *unused)
{
	return mutastat_client_start_watch(client);
}

static u32 mmu_of(const struct mutastat_point *point)
{
	return point->valid ? point->mmu_ppm : MUTASTAT_NO_VALUE;
}

static int copy_results(void __user *arg, const struct mutastat_snapshot *snapshot)
{
	struct mutastat_device_results *results = kzalloc(sizeof(*results), GFP_KERNEL);
	const struct mutastat_period *record = &snapshot->last_collection;
	const struct mutastat_period *sample = &snapshot->last_sample;
	unsigned int i;
	int err;

	if (!results)
		return -ENOMEM;
	results->elapsed_ns = snapshot->identity.elapsed_ns;
	for (i = 0; i <= MUTASTAT_ROLE_MAX; i++)
		results->role_ns[i] = snapshot->roles[i].cpu_ns;
	results->pauses = snapshot->pauses.count;
	results->pause_ns = snapshot->pauses.total_ns;
	results->stalls = snapshot->stalls.count;
	results->stall_ns = snapshot->stalls.total_ns;
	results->collections = snapshot->collections;
	results->gcu = record->end ? record->gcu_ppm : MUTASTAT_NO_VALUE;
	results->mu = record->end ? record->mu_ppm : MUTASTAT_NO_VALUE;
	results->mean = sample->has_averages ? sample->mean_ppm : MUTASTAT_NO_VALUE;
	results->average = sample->has_averages ? sample->average_ppm : MUTASTAT_NO_VALUE;
	results->advice = record->advice;
	results->cpus = snapshot->cpus;
	results->nr_windows = snapshot->windows.count;
	for (i = 0; i < snapshot->windows.count; i++) {
		results->mmu[i].window_ns = snapshot->windows.ns[i];
		results->mmu[i].pause = mmu_of(&snapshot->mmu[i][MUTASTAT_CURVE_PAUSE]);
		results->mmu[i].cpu = mmu_of(&snapshot->mmu[i][MUTASTAT_CURVE_CPU]);
		results->mmu[i].effective = mmu_of(&snapshot->mmu[i][MUTASTAT_CURVE_EFFECTIVE]);
	}
	err = copy_to_user(arg, results, sizeof(*results)) ? -EFAULT : 0;
	kfree(results);
	return err;
}

static int get_results(struct mutastat_client *client, void __user *arg)
{
	struct mutastat_watch *watch = mutastat_client_get_watch(client);
	struct mutastat_snapshot *snapshot;
	int err = -ENOENT;

	if (!watch)
		return err;
	/* Its owner's user may have deleted it. */
	if (!data_race(watch->threads.closed)) {
		snapshot = mutastat_snapshot_take(watch);
		err = snapshot ? copy_results(arg, snapshot) : -ENOMEM;
		mutastat_snapshot_free(snapshot);
	}
	mutastat_watch_put(watch);
	return err;
}

static int as_client(int (*request)(struct mutastat_client *, void __user *), void __user *arg)
{
	struct mutastat_client *client = mutastat_client_get(task_tgid(current), current->mm);
	int ret = client ? request(client, arg) : -ENOTCONN;

	mutastat_client_put(client);
	return ret;
}

long mutastat_ioctl(struct file *file, unsigned int cmd, unsigned long address)
{
	void __user *arg = (void __user *)address;

	switch (cmd) {
	case MUTASTAT_IOC_INFO:
		return get_info(arg);
	case MUTASTAT_IOC_MARK:
		return mark(arg);
	case MUTASTAT_IOC_COLLECTED:
		return collected(arg);
	case MUTASTAT_IOC_VALUE:
		return add_value(arg);
	case MUTASTAT_IOC_THREAD:
		return as_client(take_slot, arg);
	case MUTASTAT_IOC_SPAN:
		return as_client(define_span, arg);
	case MUTASTAT_IOC_ROLE:
		return as_client(set_role, arg);
	case MUTASTAT_IOC_WATCH:
		return as_client(start_watch, arg);
	case MUTASTAT_IOC_RESULTS:
		return as_client(get_results, arg);
	}
	return -ENOTTY;
}
