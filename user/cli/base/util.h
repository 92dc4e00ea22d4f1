/* SPDX-License-Identifier: GPL-2.0 */
/* Errors, memory, time and untrusted text. */
#ifndef MUTASTAT_CLI_UTIL_H
#define MUTASTAT_CLI_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __noreturn __attribute__((noreturn))

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL
#define EXIT_USAGE 2

/* Each prints one line that is safe for a terminal, whatever its arguments hold. */
__printf(1, 2) void say(const char *format, ...);
__printf(1, 2) __noreturn void die(const char *format, ...);
__printf(1, 2) __noreturn void die_usage(const char *format, ...);

/* These end the program when memory runs out. */
void *must(void *allocation);
__printf(1, 2) char *format_text(const char *format, ...);

/* A string that lives as long as its variable. */
void free_text(char **text);
#define __scoped __attribute__((cleanup(free_text)))

/* The bytes at the start of @text that are printable ASCII. */
size_t plain_length(const char *text);
/* Copies with U+FFFD for what is not UTF-8, and for what a terminal would act on. */
char *valid_text(const char *bytes);
void print_json(FILE *out, const char *json);
char *printable_text(const char *bytes);

#define NUMBER_BYTES 24
/* Writes @value over 10^@places, with no zero at the end and no NUL, and returns its end. */
char *put_number(char *to, uint64_t value, unsigned int places);

int64_t now_ns(void);

/* Puts @relative under the prefix that holds this program's folder. */
char *installed_path(const char *relative);

#endif
