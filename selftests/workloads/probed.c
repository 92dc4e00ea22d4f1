// SPDX-License-Identifier: GPL-2.0
/*
 * usage: probed COUNT [HOT_SECONDS]
 *
 * Passes the numbers from 0 to COUNT - 1 through each kind of place that a
 * profile can name, then calls hot() without rest.
 */
#include <stdlib.h>
#include <time.h>

#define __probed __attribute__((noipa))

/* What <sys/sdt.h> emits, but with the arguments' places chosen here. */
#define USDT(name, arguments)							\
	"1: nop\n"								\
	".pushsection .note.stapsdt, \"\", \"note\"\n"				\
	".balign 4\n.4byte 8, 3f - 2f, 3\n.asciz \"stapsdt\"\n"			\
	"2: .8byte 1b, 0, 0\n.asciz \"probed\", \"" name "\", \"" arguments "\"\n"	\
	"3: .balign 4\n.popsection\n"

static __probed void mark(int number)
{
	int pair[] = { -1, 100 + number };

#ifdef __x86_64__
	asm volatile(USDT("mark", "-4@%%ebx -4@4(%%rcx) 4@$7") : : "b"(number), "c"(pair) : "memory");
#else
	asm volatile(USDT("mark", "-4@%x0 -4@[%x1, 4] 4@7") : : "r"(number), "r"(pair) : "memory");
#endif
}

static __probed long step(long number, long b, long c, long d, long e, long f, long g, long h,
			  long ninth)
{
	return number + b + c + d + e + f + g + h + ninth;
}

static __probed void hot(void)
{
}

int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 2 ? strtol(argv[2], NULL, 10) : 0);

	for (int i = 0; argc > 1 && i < strtol(argv[1], NULL, 10); i++) {
		mark(i);
		step(i, 0, 0, 0, 0, 0, 0, 0, 2L * i);
	}
	while (time(NULL) < end)
		hot();
	return 0;
}
