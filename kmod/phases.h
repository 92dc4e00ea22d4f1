/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_PHASES_H
#define MUTASTAT_PHASES_H

#include "client.h"

int mutastat_phases_define(struct mutastat_client *client, const struct mutastat_span *span);
const struct mutastat_phase_slot *mutastat_phases_of(struct mutastat_client *client,
						     const struct task_struct *task);
void mutastat_phases_retire(struct mutastat_client *client, u32 index);
void mutastat_phases_tell(struct mutastat_client *client);
void mutastat_phases_update(const struct pid *pid);

#endif
