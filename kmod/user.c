// SPDX-License-Identifier: GPL-2.0
/*
 * What each user holds, and the limits on it. Every user has an allowance of their
 * own and a privileged caller another, so that nobody can use up someone else's.
 */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "user.h"

struct mutastat_user {
	struct hlist_node node;
	kuid_t uid;
	bool privileged;
	unsigned int refs;	/* under users_lock */
	atomic_long_t used[NR_RESOURCES];
};

static DEFINE_HASHTABLE(users, 6);
static DEFINE_SPINLOCK(users_lock);

static unsigned int user_memory_mb;
module_param(user_memory_mb, uint, 0644);
MODULE_PARM_DESC(user_memory_mb,
		 "Kernel memory that one user without CAP_PERFMON may hold (default: a 16th of RAM)");

static long limit_of(const struct mutastat_user *user, enum mutastat_resource resource)
{
	switch (resource) {
	case USE_WATCHES:
		return user->privileged ? 8192 : 64;
	case USE_OWN_WATCHES:
		return 1024;
	case USE_FOLLOWS:
		return user->privileged ? LONG_MAX : 64;
	default:
		return user->privileged ? LONG_MAX : (long)READ_ONCE(user_memory_mb) * SZ_1M;
	}
}

/* The ids inside a user namespace all count as the user who made it, unless that is root. */
static kuid_t accountable_uid(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_euid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

static struct mutastat_user *find(kuid_t uid, bool privileged)
{
	struct mutastat_user *user;

	hash_for_each_possible(users, user, node, __kuid_val(uid))
		if (uid_eq(user->uid, uid) && user->privileged == privileged)
			return user;
	return NULL;
}

static struct mutastat_user *get_caller(bool privileged)
{
	struct mutastat_user *user, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);

	if (!fresh)
		return NULL;
	fresh->uid = accountable_uid();
	fresh->privileged = privileged;
	spin_lock(&users_lock);
	user = find(fresh->uid, privileged);
	if (!user) {
		swap(user, fresh);
		hash_add(users, &user->node, __kuid_val(user->uid));
	}
	user->refs++;
	spin_unlock(&users_lock);
	kfree(fresh);
	return user;
}

static void put(struct mutastat_user *user)
{
	bool last;
	int i;

	spin_lock(&users_lock);
	last = !--user->refs;
	if (last)
		hash_del(&user->node);
	spin_unlock(&users_lock);
	if (!last)
		return;
	for (i = 0; i < NR_RESOURCES; i++)
		WARN_ON_ONCE(atomic_long_read(&user->used[i]));
	kfree(user);
}

/* Returns false, having taken nothing, past the limit. Any context. */
bool mutastat_user_take(struct mutastat_user *user, enum mutastat_resource resource, long amount)
{
	long used = atomic_long_read(&user->used[resource]);

	do {
		if (amount > limit_of(user, resource) - used)
			return false;
	} while (!atomic_long_try_cmpxchg(&user->used[resource], &used, used + amount));
	return true;
}

void mutastat_user_return(struct mutastat_user *user, enum mutastat_resource resource, long amount)
{
	atomic_long_sub(amount, &user->used[resource]);
}

/**
 * mutastat_user_charge() - take from the caller's allowance, and keep hold of that
 * @privileged: whether the caller has CAP_PERFMON
 * @resource: what is taken
 * @amount: how much
 *
 * Return: the user, valid until mutastat_user_uncharge(), or ERR_PTR() of -EDQUOT or -ENOMEM.
 */
struct mutastat_user *mutastat_user_charge(bool privileged, enum mutastat_resource resource,
					   long amount)
{
	struct mutastat_user *user = get_caller(privileged);

	if (!user)
		return ERR_PTR(-ENOMEM);
	if (mutastat_user_take(user, resource, amount))
		return user;
	put(user);
	return ERR_PTR(-EDQUOT);
}

void mutastat_user_uncharge(struct mutastat_user *user, enum mutastat_resource resource,
			    long amount)
{
	mutastat_user_return(user, resource, amount);
	put(user);
}

void __init mutastat_users_init(void)
{
	if (!user_memory_mb)
		user_memory_mb = totalram_pages() / 16 / (SZ_1M / PAGE_SIZE);
}
