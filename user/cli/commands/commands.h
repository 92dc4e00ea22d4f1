/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands. Each returns the exit status. */
#ifndef MUTASTAT_CLI_COMMANDS_H
#define MUTASTAT_CLI_COMMANDS_H

#include "base/options.h"
#include "runtime/profile.h"

/* What every subcommand is given. @profiles is loaded for those that can start a watch. */
struct invocation {
	struct options options;
	const struct profile *profiles;
};

int command_run(const struct invocation *call);
int command_attach(const struct invocation *call);
int command_watch(const struct invocation *call);
int command_unwatch(const struct invocation *call);
int command_show(const struct invocation *call);
int command_reset(const struct invocation *call);
int command_list(const struct invocation *call);
int command_threads(const struct invocation *call);
int command_events(const struct invocation *call);
int command_top(const struct invocation *call);
int command_report(const struct invocation *call);
int command_compare(const struct invocation *call);
int command_metrics(const struct invocation *call);
int command_serve(const struct invocation *call);
int command_clock(const struct invocation *call);
int command_doctor(const struct invocation *call);

#endif
