// SPDX-License-Identifier: GPL-2.0
/* A program whose thread, span and series have names that would be markup or escape codes. */
#include <mutastat.h>

#include "../timing.h"

#define NAME "</title><script>document.title='ran'</script>\"&lt;\n\033[31m\xff"

int main(void)
{
	int pause_span = mutastat_span(NAME, MUTASTAT_PAUSE);

	require(pause_span >= 0);
	prctl(PR_SET_NAME, "<script>\"'\n\033[m\xff");
	for (int i = 0; i < 20; i++) {
		spin(SECOND / 100);
		require(!mutastat_series_add(NAME, i, 0));
		mutastat_begin(pause_span);
		spin(SECOND / 500);
		mutastat_end(pause_span);
	}
	return 0;
}
