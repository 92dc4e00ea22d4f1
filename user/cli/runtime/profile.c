// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <ini.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "runtime/arch.h"
#include "runtime/profile.h"

#define MAX_LINES 10000
#define NO_BREAK_SPACE "\xc2\xa0"
#define SEPARATORS " \t,"

struct parser {
	struct profile *profile;
	const char *path;
	FILE *file;
	int line, section_line;
};

static __printf(2, 3) __noreturn void reject(const struct parser *parser, const char *format, ...)
{
	char cause[512];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	die("%s:%d: %s", parser->path, parser->line, cause);
}

bool globs_match(const struct globs *globs, const char *text)
{
	for (unsigned int i = 0; i < globs->count; i++)
		if (!fnmatch(globs->items[i], text, 0))
			return true;
	return false;
}

/* Returns the index of a new item in an array that holds @max. */
static unsigned int claim(struct parser *parser, unsigned int *count, unsigned int max)
{
	if (*count == max)
		reject(parser, "too many of these; keep at most %u", max);
	return (*count)++;
}

static const char *keep_name(struct parser *parser, const char *name)
{
	if (strlen(name) > MUTASTAT_MAX_NAME_LEN)
		reject(parser, "'%s' is too long; keep it to %d bytes", name,
		       MUTASTAT_MAX_NAME_LEN);
	return must(strdup(name));
}

static int choose(struct parser *parser, const char *const *names, const char *word)
{
	int index = name_index(names, word);
	char list[256];
	int len = 0;

	if (index >= 0)
		return index;
	for (int i = 0; names[i]; i++)
		len += snprintf(list + len, sizeof(list) - len, "%s%s", i ? ", " : "", names[i]);
	reject(parser, "'%s' is not known here; use one of: %s", word, list);
}

/* Copies out the first word of @text, and returns the rest. */
static const char *split(const char *text, char word[static INI_MAX_LINE])
{
	size_t len;

	text += strspn(text, SEPARATORS);
	len = strcspn(text, SEPARATORS);
	snprintf(word, INI_MAX_LINE, "%.*s", (int)len, text);
	return text + len + strspn(text + len, SEPARATORS);
}

static unsigned int choose_flags(struct parser *parser, const char *const *names, const char *list)
{
	char word[INI_MAX_LINE];
	unsigned int flags = 0;

	while (*list) {
		list = split(list, word);
		flags |= 1U << choose(parser, names, word);
	}
	return flags;
}

static void add_glob(struct parser *parser, struct globs *globs, const char *glob)
{
	globs->items[claim(parser, &globs->count, MAX_CHOICES)] = must(strdup(glob));
}

static void add_mark(struct parser *parser, struct marks *marks, enum mark_kind kind,
		     const char *glob)
{
	if (kind == MARK_USDT && !strchr(glob, ':'))
		reject(parser, "'%s' has no provider; write PROVIDER:NAME", glob);
	marks->items[claim(parser, &marks->count, MAX_CHOICES)] =
		(struct mark){ .kind = kind, .glob = must(strdup(glob)) };
}

static void add_call(struct parser *parser, struct marks *marks, const char *value)
{
	char caller[INI_MAX_LINE], callee[INI_MAX_LINE];

	if (*split(split(value, caller), callee) || !*callee)
		reject(parser, "'%s' is not two functions; write call = CALLER CALLEE", value);
	add_mark(parser, marks, MARK_FUNCTION, caller);
	marks->items[marks->count - 1].callee = must(strdup(callee));
}

static void *find_section(void *array, size_t size, unsigned int count, const char *name)
{
	for (unsigned int i = 0; i < count; i++) {
		struct heading *heading = array + i * size;

		if (!strcasecmp(heading->name, name))
			return heading;
	}
	return NULL;
}

static void *open_section(struct parser *parser, void *array, size_t size, unsigned int *count,
			  unsigned int max, const char *name)
{
	struct heading *heading = find_section(array, size, *count, name);

	if (!*name || (heading && heading->line != parser->section_line)) {
		parser->line = parser->section_line;
		reject(parser, "this section needs a name of its own, as in [probe NAME]");
	}
	if (!heading) {
		heading = array + claim(parser, count, max) * size;
		*heading = (struct heading){ keep_name(parser, name), parser->section_line };
	}
	return heading;
}

static void parse_runtime(struct parser *parser, const char *key, const char *value)
{
	enum { LABEL, CURE, FILE_GLOB, SYMBOL, SECTION, COLLECTOR };
	static const char *const keys[] = {
		"label", "cure", "file", "symbol", "section", "collector",
		"pauses", "stalls", "queues", NULL
	};
	static const char *const answers[] = { "no", "yes", "false", "true", NULL };
	static const char *const collectors[] = { "threads", "inline", NULL };
	struct profile *profile = parser->profile;

	switch (choose(parser, keys, key)) {
	case LABEL:
		profile->label = keep_name(parser, value);
		break;
	case CURE:
		profile->cure = must(strdup(value));
		break;
	case FILE_GLOB:
		add_glob(parser, &profile->files, value);
		break;
	case SYMBOL:
		add_mark(parser, &profile->marks, MARK_SYMBOL, value);
		break;
	case SECTION:
		add_mark(parser, &profile->marks, MARK_SECTION, value);
		break;
	case COLLECTOR:
		if (choose(parser, collectors, value))
			profile->hidden |= MUTASTAT_BLIND_COLLECTOR;
		break;
	default:
		if (choose(parser, answers, value) % 2)
			profile->hidden |= choose_flags(parser, blind_names, key);
	}
}

static void parse_rule(struct parser *parser, const char *key, const char *value)
{
	struct profile *profile = parser->profile;
	struct rule *rule = &profile->rules[claim(parser, &profile->nr_rules, MAX_PROFILE_RULES)];
	char role[INI_MAX_LINE];
	const char *generation = split(key, role);

	rule->role = choose(parser, role_names, role);
	if (*generation)
		rule->generation = choose(parser, generation_names, generation);
	rule->glob = keep_name(parser, value);
}

static void parse_span(struct parser *parser, const char *name, const char *key, const char *value)
{
	enum { KIND, FLAGS, GENERATION };
	static const char *const keys[] = { "kind", "flags", "generation", NULL };
	struct profile *profile = parser->profile;
	struct span *span = open_section(parser, profile->spans, sizeof(*span), &profile->nr_spans,
					 MUTASTAT_MAX_SPANS, name);

	switch (choose(parser, keys, key)) {
	case KIND:
		span->kind = choose(parser, span_kind_names, value);
		span->has_kind = true;
		break;
	case FLAGS:
		span->flags |= choose_flags(parser, span_flag_names, value);
		break;
	case GENERATION:
		span->generation = choose(parser, generation_names, value);
		break;
	}
}

static void parse_variant(struct parser *parser, const char *name, const char *key,
			  const char *value)
{
	static const char *const keys[] = { "thread", "argument", NULL };
	struct profile *profile = parser->profile;
	struct variant *variant = open_section(parser, profile->variants, sizeof(*variant),
					       &profile->nr_variants, MAX_VARIANTS, name);

	add_glob(parser, choose(parser, keys, key) ? &variant->arguments : &variant->threads,
		 value);
}

/* Like split(), but '=', '==' and '&' are words even with no space around them. */
static const char *split_token(const char *text, char word[static INI_MAX_LINE])
{
	size_t len = strspn(text, "=&") ?: strcspn(text, "=&" SEPARATORS);

	snprintf(word, INI_MAX_LINE, "%.*s", (int)len, text);
	return text + len + strspn(text + len, SEPARATORS);
}

static uint64_t parse_number(struct parser *parser, const char *word)
{
	uint64_t number;
	char *rest;

	errno = 0;
	number = strtoull(word, &rest, strncasecmp(word, "0x", 2) ? 10 : 16);
	if (errno || rest == word || *rest)
		reject(parser, "'%s' is not a whole number; write one like 12 or 0xc", word);
	return number;
}

static const char *take_operand(struct parser *parser, const char *text, struct operand *operand)
{
	char word[INI_MAX_LINE];

	if (operand->argument || operand->fixed.size)
		reject(parser, "id, flag or if is given twice; keep one of each");
	text = split_token(text, word);
	if (!operand_parse(word, operand))
		reject(parser, "'%s' is not an operand; use arg1 to arg%d, or a register like %s",
		       word, MAX_ARGUMENTS, arch.result_register);
	return text;
}

static const char *take_test(struct parser *parser, const char *text, struct test *test)
{
	char word[INI_MAX_LINE];

	test->mask = UINT64_MAX;
	text = split_token(text, word);
	if (!strcmp(word, "&")) {
		text = split_token(text, word);
		test->mask = parse_number(parser, word);
		text = split_token(text, word);
	}
	if (strcmp(word, "=="))
		reject(parser, "cannot read this condition; write if OPERAND [& MASK] == VALUE");
	text = split_token(text, word);
	test->equals = parse_number(parser, word);
	if (test->equals & ~test->mask)
		reject(parser, "%s has bits outside the mask, so this never holds; change either",
		       word);
	return text;
}

enum { CLAUSE_ID, CLAUSE_FLAG, CLAUSE_IF };
static const char *const clauses[] = { "id", "flag", "if", NULL };

static const char *take_clause(struct parser *parser, const char *text, struct action *action)
{
	char word[INI_MAX_LINE];
	int clause;

	text = split_token(text, word);
	clause = choose(parser, clauses, word);
	if (clause == CLAUSE_IF)
		return take_test(parser, take_operand(parser, text, &action->when), &action->test);
	if (action->span)
		reject(parser, "a span has no %s; give it to classify or collected", word);
	text = split_token(text, word);
	if (strcmp(word, "="))
		reject(parser, "%s has no value; write %s=OPERAND", clauses[clause],
		       clauses[clause]);
	return take_operand(parser, text, clause == CLAUSE_ID ? &action->id : &action->flag);
}

static const char *take_span(struct parser *parser, const char *text, struct action *action)
{
	struct profile *profile = parser->profile;
	char name[INI_MAX_LINE];

	text = split(text, name);
	action->span = find_section(profile->spans, sizeof(struct span), profile->nr_spans, name);
	if (!action->span || !action->span->has_kind)
		reject(parser, "no span is called '%s'; put a [span %s] with a kind above this line",
		       name, name);
	return text;
}

static const char *take_kind(struct parser *parser, const char *text, struct action *action)
{
	char word[INI_MAX_LINE];
	const char *rest = split_token(text, word);

	if (action->verb == MUTASTAT_VERB_COLLECTED && (!*word || name_index(clauses, word) >= 0))
		return text;
	action->kind = choose(parser, collection_kind_names, word);
	action->has_kind = true;
	return rest;
}

static const struct action *add_action(struct parser *parser, struct actions *actions,
				       const char *text)
{
	struct action *action =
		&actions->items[claim(parser, &actions->count, MUTASTAT_MAX_ACTIONS)];
	char verb[INI_MAX_LINE];

	text = split(text, verb);
	action->verb = choose(parser, verb_names, verb);
	if (action->verb == MUTASTAT_VERB_CLASSIFY || action->verb == MUTASTAT_VERB_COLLECTED)
		text = take_kind(parser, text, action);
	else
		text = take_span(parser, text, action);
	while (*text)
		text = take_clause(parser, text, action);
	return action;
}

static void add_return_action(struct parser *parser, struct probe *probe, const char *text)
{
	const struct action *action = add_action(parser, &probe->at_return, text);

	if (action->id.argument || action->flag.argument || action->when.argument)
		reject(parser, "arguments are gone when a function returns; use entry =, or %s",
		       arch.result_register);
}

static uint32_t parse_rate(struct parser *parser, const char *word)
{
	uint64_t rate = parse_number(parser, word);

	if (!rate || rate > UINT32_MAX)
		reject(parser, "%s hits a second is no cap; give 1 to %u", word, UINT32_MAX);
	return rate;
}

static void parse_probe(struct parser *parser, const char *name, const char *key, const char *value)
{
	enum { USDT, SYMBOL, CALL, ENTRY, RETURN, REQUIRED_FOR, VARIANT, MAX_RATE, EXPECTED };
	static const char *const keys[] = {
		"usdt", "symbol", "call", "entry", "return", "required-for", "variant", "max-rate",
		"expected", NULL
	};
	static const char *const expectations[] = { "always", "with-pauses", NULL };
	struct profile *profile = parser->profile;
	struct probe *probe = open_section(parser, profile->probes, sizeof(*probe),
					   &profile->nr_probes, MAX_PROFILE_PROBES, name);

	switch (choose(parser, keys, key)) {
	case USDT:
		add_mark(parser, &probe->marks, MARK_USDT, value);
		break;
	case SYMBOL:
		add_mark(parser, &probe->marks, MARK_FUNCTION, value);
		break;
	case CALL:
		add_call(parser, &probe->marks, value);
		break;
	case ENTRY:
		add_action(parser, &probe->at_entry, value);
		break;
	case RETURN:
		add_return_action(parser, probe, value);
		break;
	case MAX_RATE:
		probe->max_rate = parse_rate(parser, value);
		break;
	case EXPECTED:
		probe->expected = EXPECTED_ALWAYS + choose(parser, expectations, value);
		break;
	case REQUIRED_FOR:
		probe->blinds |= choose_flags(parser, blind_names, value);
		break;
	case VARIANT:
		probe->variant = find_section(profile->variants, sizeof(struct variant),
					      profile->nr_variants, value);
		if (!probe->variant)
			reject(parser, "no variant is called '%s'; put a [variant %s] above this line",
			       value, value);
		break;
	}
}

static int parse_pair(void *context, const char *section, const char *key, const char *text)
{
	char *value __scoped = NULL;
	enum { RUNTIME, THREADS, SPAN, VARIANT, PROBE };
	static const char *const kinds[] = {
		"runtime", "threads", "span", "variant", "probe", NULL
	};
	struct parser *parser = context;
	struct parser at_heading = { .path = parser->path, .line = parser->section_line };
	char kind[INI_MAX_LINE];
	const char *name = split(section, kind);
	size_t len = strlen(text);
	bool quoted = len > 1 && strchr("\"'", text[0]) && text[len - 1] == text[0];

	value = must(strndup(text + quoted, len - 2 * quoted));
	if (!*kind)
		reject(parser, "'%s' is in no section; start the file with [runtime]", key);
	if (!*value)
		reject(parser, "'%s' has no value; give one or remove the line", key);

	switch (choose(&at_heading, kinds, kind)) {
	case RUNTIME:
		parse_runtime(parser, key, value);
		break;
	case THREADS:
		parse_rule(parser, key, value);
		break;
	case SPAN:
		parse_span(parser, name, key, value);
		break;
	case VARIANT:
		parse_variant(parser, name, key, value);
		break;
	case PROBE:
		parse_probe(parser, name, key, value);
		break;
	}
	return true;
}

static int accept_pair(void *context, const char *section, const char *key, const char *text)
{
	(void)context, (void)section, (void)key, (void)text;
	return true;
}

/* Drops what inih would take for part of a value: pasted no-break spaces, and "# comment". */
static void tidy_line(char *line)
{
	size_t indent;

	for (char *at = line; *at; at++) {
		if (!strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))) {
			memmove(at, at + 1, strlen(at));
			*at = ' ';
		}
		/* A thread's name may hold a '#', but hardly between spaces. */
		if (isblank(at[0]) && at[1] == '#' && isspace(at[2]))
			at[1] = ';';
	}
	indent = strspn(line, " \t");
	memmove(line, line + indent, strlen(line + indent) + 1);
}

/*
 * inih tells its handler no line number, reads on after a syntax error, and
 * takes an indented line to continue the one above.
 */
static char *read_line(char *line, int size, void *context)
{
	struct parser *parser = context;

	if (!fgets(line, size, parser->file))
		return NULL;
	if (++parser->line > MAX_LINES)
		reject(parser, "too long for a profile; keep it to %d lines", MAX_LINES);
	if (!strchr(line, '\n') && !feof(parser->file))
		reject(parser, "not a line of text; save it as UTF-8, LF or CRLF, lines under %d bytes",
		       size - 2);
	tidy_line(line);
	if (ini_parse_string(line, accept_pair, NULL))
		reject(parser, "cannot read this line; write [SECTION], KEY = VALUE or # COMMENT");
	if (line[parser->line == 1 ? strspn(line, "\xef\xbb\xbf") : 0] == '[')
		parser->section_line = parser->line;
	return line;
}

static void check_probe(struct parser *parser, const struct probe *probe)
{
	parser->line = probe->heading.line;
	if (!probe->marks.count)
		reject(parser, "this probe has no place; add usdt =, symbol = or call =");
	if (!probe->at_entry.count && !probe->at_return.count)
		reject(parser, "this probe does nothing; add entry = or return =");
	for (unsigned int i = 0; probe->at_return.count && i < probe->marks.count; i++)
		if (probe->marks.items[i].kind == MARK_USDT || probe->marks.items[i].callee)
			reject(parser, "a USDT or call site does not return; use entry =, or a symbol");
}

struct profile *profile_read(const char *path)
{
	struct profile *profile = must(calloc(1, sizeof(*profile)));
	struct parser parser = { .profile = profile, .path = path, .file = fopen(path, "re") };
	const char *base = basename(path);

	if (!parser.file || ini_parse_stream(read_line, &parser, parse_pair, &parser) ||
	    ferror(parser.file))
		die("cannot read the profile %s: %s; check the path", path, strerror(errno));
	fclose(parser.file);

	for (unsigned int i = 0; i < profile->nr_probes; i++)
		check_probe(&parser, &profile->probes[i]);
	parser.line = 1;
	if (!profile->nr_rules && !profile->nr_probes)
		reject(&parser, "this profile finds no collector; add [threads] or a [probe NAME]");
	profile->name = format_text("%.*s", MUTASTAT_MAX_NAME_LEN, base);
	*strchrnul(profile->name, '.') = '\0';
	profile->label = profile->label ?: profile->name;
	return profile;
}
