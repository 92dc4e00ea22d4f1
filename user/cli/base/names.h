/* SPDX-License-Identifier: GPL-2.0 */
/* The protocol's enums as words, indexed by value or by bit. Each list ends in NULL. */
#ifndef MUTASTAT_CLI_NAMES_H
#define MUTASTAT_CLI_NAMES_H

extern const char *const role_names[];
extern const char *const generation_names[];
extern const char *const span_kind_names[];
extern const char *const span_flag_names[];
extern const char *const verb_names[];
extern const char *const collection_kind_names[];
extern const char *const blind_names[];
extern const char *const clock_names[];
extern const char *const thread_state_names[];
extern const char *const style_names[];
extern const char *const interval_names[];

/* What a role and a thread both have, in the order of the JSON. */
extern const struct usage_figure {
	const char *key;
	int attribute;
} usage_figures[];

/* Ignores letter case. Returns -1 if @word is not among @names. */
int name_index(const char *const *names, const char *word);
/* Returns NULL for a value that is newer than this program. */
const char *name_of(const char *const *names, unsigned int value);

#endif
