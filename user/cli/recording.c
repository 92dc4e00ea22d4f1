// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

int command_report(const struct invocation *call)
{
	(void)call;
	die("report is not written yet");
}
