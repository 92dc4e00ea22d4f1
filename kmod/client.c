// SPDX-License-Identifier: GPL-2.0
/*
 * A library client's life, and the pages that it shares with us.
 *
 * A process has one client however many copies of the library it holds. Each
 * file that maps the client keeps it open, and a mapping keeps its file. It
 * ends as a watch does: unpublish it and its slots, wait for the hooks, drop
 * the reference. The last reference frees the pages.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "hooks.h"
#include "phases.h"
#include "slot.h"
#include "watch.h"

/* With the page that stands in for slots which no thread has, and part of one for each area. */
#define CLIENT_BYTES (sizeof(struct mutastat_client) + 3 * PAGE_SIZE)

static DEFINE_HASHTABLE(clients, 8);
static DEFINE_SPINLOCK(clients_lock);

/* The newest comes first, so that without @mm it is the present program's. */
static struct mutastat_client *find(const struct pid *pid, const struct mm_struct *mm)
{
	struct mutastat_client *client;

	lockdep_assert_held(&clients_lock);
	hash_for_each_possible(clients, client, node, (unsigned long)pid)
		if (client->pid == pid && (!mm || client->mm == mm))
			return client;
	return NULL;
}

struct mutastat_client *mutastat_client_get(const struct pid *pid, const struct mm_struct *mm)
{
	struct mutastat_client *client;

	spin_lock(&clients_lock);
	client = find(pid, mm);
	if (client)
		kref_get(&client->refs);
	spin_unlock(&clients_lock);
	return client;
}

static void release(struct kref *refs)
{
	struct mutastat_client *client = container_of(refs, struct mutastat_client, refs);
	unsigned long index;
	struct page *page;

	mutastat_slots_free(client);
	xa_for_each(&client->pages, index, page)
		put_page(page);
	xa_destroy(&client->pages);
	mmdrop(client->mm);
	put_pid(client->pid);
	mutastat_user_uncharge(client->user, USE_BYTES,
			       CLIENT_BYTES + atomic_long_read(&client->paid_bytes));
	kvfree(client);
}

void mutastat_client_put(struct mutastat_client *client)
{
	if (client)
		kref_put(&client->refs, release);
}

static void teardown(struct work_struct *work)
{
	mutastat_client_put(container_of(work, struct mutastat_client, teardown.work));
}

static struct mutastat_client *create(void)
{
	struct mutastat_client *client;
	struct mutastat_user *user;

	user = mutastat_user_charge(mutastat_is_privileged(NULL), USE_BYTES, CLIENT_BYTES);
	if (IS_ERR(user))
		return ERR_CAST(user);
	client = kvzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client) {
		mutastat_user_uncharge(user, USE_BYTES, CLIENT_BYTES);
		return ERR_PTR(-ENOMEM);
	}
	client->user = user;
	client->pid = get_pid(task_tgid(current));
	client->mm = current->mm;
	mmgrab(client->mm);
	kref_init(&client->refs);
	INIT_RCU_WORK(&client->teardown, teardown);
	xa_init_flags(&client->pages, XA_FLAGS_ACCOUNT);
	xa_init_flags(&client->slots, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	mutex_init(&client->mutex);
	return client;
}

/*
 * Unless *@held is set already, sets it to the caller's client, made if need be,
 * which it holds until mutastat_client_close(). Returns *@held, or an ERR_PTR().
 */
struct mutastat_client *mutastat_client_open(struct mutastat_client **held)
{
	struct mutastat_client *client, *fresh;

	/* Pairs with the release below. */
	client = smp_load_acquire(held);
	if (client)
		return client;
	fresh = create();
	if (IS_ERR(fresh))
		return fresh;
	spin_lock(&clients_lock);
	client = *held ?: find(fresh->pid, fresh->mm);
	if (!client) {
		swap(client, fresh);
		hash_add(clients, &client->node, (unsigned long)client->pid);
	}
	client->files += !*held;
	smp_store_release(held, client);	/* See above. */
	spin_unlock(&clients_lock);
	mutastat_client_put(fresh);
	return client;
}

static void drop_watch(struct mutastat_watch *watch)
{
	if (!watch)
		return;
	mutastat_watch_delete(watch);
	mutastat_watch_put(watch);
}

void mutastat_client_close(struct mutastat_client *client)
{
	struct mutastat_watch *watch = NULL;
	bool last;

	/* While it can still be found, so that no reader sees it gone and its phases not yet told. */
	mutastat_phases_tell(client);
	spin_lock(&clients_lock);
	last = !--client->files;
	if (last)
		hash_del(&client->node);
	spin_unlock(&clients_lock);
	if (!last)
		return;

	mutex_lock(&client->mutex);
	client->closed = true;
	mutastat_slots_close(client);
	swap(watch, client->watch);
	mutex_unlock(&client->mutex);
	drop_watch(watch);
	if (client->hooked)
		mutastat_hooks_put();
	queue_rcu_work(mutastat_wq, &client->teardown);
}

/* Returns false if the user cannot afford it. */
bool mutastat_client_pay(struct mutastat_client *client, long bytes)
{
	if (!mutastat_user_take(client->user, USE_BYTES, bytes))
		return false;
	atomic_long_add(bytes, &client->paid_bytes);
	return true;
}

/* The page at @index in the device, made if need be. The client holds it. */
struct page *mutastat_client_page(struct mutastat_client *client, pgoff_t index)
{
	struct page *page = xa_load(&client->pages, index), *raced;

	if (page)
		return page;
	page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!page)
		return NULL;
	raced = xa_cmpxchg(&client->pages, index, NULL, page, GFP_KERNEL);
	if (!raced)
		return page;
	put_page(page);
	return xa_is_err(raced) ? NULL : raced;
}

/* What is at @offset in the device, or NULL if that page was never touched. */
void *mutastat_client_peek(struct mutastat_client *client, unsigned long offset)
{
	struct page *page = xa_load(&client->pages, offset >> PAGE_SHIFT);

	return page ? page_address(page) + offset_in_page(offset) : NULL;
}

/* The process's own watch, for the caller to put, or NULL. */
struct mutastat_watch *mutastat_client_get_watch(struct mutastat_client *client)
{
	struct mutastat_watch *watch;

	mutex_lock(&client->mutex);
	watch = client->watch;
	if (watch)
		kref_get(&watch->refs);
	mutex_unlock(&client->mutex);
	return watch;
}

int mutastat_client_start_watch(struct mutastat_client *client)
{
	struct mutastat_watch *watch;
	int err;

	if (READ_ONCE(client->watch))
		return 0;
	watch = mutastat_watch_alloc(NULL, task_tgid_vnr(current), NULL);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	watch->owner = client;
	/* Not under the client's mutex, which starting a watch takes. */
	err = mutastat_watch_start(watch, false, NULL);
	if (err) {
		mutastat_watch_put(watch);
		return READ_ONCE(client->watch) ? 0 : err;
	}
	mutex_lock(&client->mutex);
	if (!client->watch && !client->closed) {
		WRITE_ONCE(client->watch, watch);
		watch = NULL;
	}
	mutex_unlock(&client->mutex);
	drop_watch(watch);
	return 0;
}
