/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_USER_H
#define MUTASTAT_USER_H

#include <linux/types.h>

enum mutastat_resource {
	USE_BYTES,
	USE_WATCHES,
	USE_OWN_WATCHES,	/* those that processes start through the library */
	USE_FOLLOWS,
	NR_RESOURCES,
};

struct mutastat_user;

#define OUT_OF_MEMORY_MESSAGE \
	"the user's kernel memory is used up; delete watches, or raise the module's user_memory_mb"

bool mutastat_user_take(struct mutastat_user *user, enum mutastat_resource resource, long amount);
void mutastat_user_return(struct mutastat_user *user, enum mutastat_resource resource, long amount);
struct mutastat_user *mutastat_user_charge(bool privileged, enum mutastat_resource resource,
					   long amount);
void mutastat_user_uncharge(struct mutastat_user *user, enum mutastat_resource resource,
			    long amount);
void mutastat_users_init(void);

#endif
