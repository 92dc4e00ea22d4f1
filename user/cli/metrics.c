// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

int command_metrics(const struct invocation *call)
{
	(void)call;
	die("metrics is not written yet");
}
