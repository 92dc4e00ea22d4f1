// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <gelf.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "code.h"
#include "golang.h"
#include "image.h"

#define NT_STAPSDT 3
#define NOTE_TEXT_SIZE 256
#define WILDCARDS "*?[\\"

struct search {
	Elf *elf;
	struct segments segments;
	struct query *queries, *end;
	/* Where .stapsdt.base is, which tells how far a prelinker moved the file. */
	uint64_t usdt_base;
	bool is_go;
};

/* One function's instructions, on behalf of one query. */
struct walk {
	struct search *search;
	struct query *query;
	uint64_t entry;
};

static sigjmp_buf truncated;

static bool glob_matches(const char *glob, size_t literal_len, const char *name)
{
	return !strncmp(glob, name, literal_len) && !fnmatch(glob, name, 0);
}

static bool matches(const struct query *query, enum mark_kind kind, const char *name)
{
	return query->mark->kind == kind && glob_matches(query->mark->glob, query->literal_len, name);
}

static uint64_t file_offset(struct search *search, uint64_t address, unsigned int flag)
{
	return segments_offset(&search->segments, (struct extent){ address, 1 }, flag);
}

static void add_site(struct query *query, const struct site *site)
{
	if (!site->offset)
		return;
	for (unsigned int i = 0; i < query->nr_sites; i++)
		if (query->sites[i].offset == site->offset && query->sites[i].kind == site->kind)
			return;
	if (query->nr_sites == MAX_SITES)
		query->failed = true;
	else
		query->sites[query->nr_sites++] = *site;
	query->found = true;
}

static void add_code_site(const struct walk *walk, enum site_kind kind, uint64_t address)
{
	struct site site = { .kind = kind, .offset = file_offset(walk->search, address, PF_X) };

	/* Go has a convention of its own, so its profiles name registers. */
	if (!walk->search->is_go)
		arguments_from_abi(site.arguments, !walk->query->mark->callee);
	add_site(walk->query, &site);
}

static bool starts_at(const struct extents *extents, uint64_t address)
{
	for (unsigned int i = 0; i < extents->count; i++)
		if (extents->items[i].address == address)
			return true;
	return false;
}

static void visit_for_calls(void *context, const struct instruction *at)
{
	struct walk *walk = context;

	if (at->kind == INSTRUCTION_CALL && starts_at(&walk->query->callees, at->target))
		add_code_site(walk, SITE_ENTRY, at->address);
}

static void visit_for_ends(void *context, const struct instruction *at)
{
	struct walk *walk = context;

	/* The kernel emulates a branch, but steps over the compare before it with a second trap. */
	if (at->kind == INSTRUCTION_STACK_CHECK)
		walk->entry = at->address;
	if (at->kind == INSTRUCTION_EXIT && walk->query->needs_return)
		add_code_site(walk, SITE_EXIT, at->address);
}

static void place_in_function(struct search *search, struct query *query, struct extent function)
{
	struct walk walk = { search, query, function.address };

	if (query->mark->callee) {
		query->failed |= !code_walk(&search->segments, function, visit_for_calls, &walk);
	} else if (search->is_go) {
		query->failed |= !code_walk(&search->segments, function, visit_for_ends, &walk);
		add_code_site(&walk, SITE_ENTRY, walk.entry);
	} else {
		add_code_site(&walk, SITE_WHOLE, function.address);
	}
}

static void keep_function(struct query *query, struct extents *extents, struct extent function)
{
	if (starts_at(extents, function.address))
		return;
	if (extents->count == MAX_SITES)
		query->failed = true;
	else
		extents->items[extents->count++] = function;
}

/* What is not a function has no address in @code. */
static void visit_symbol(void *context, const char *name, struct extent code)
{
	struct search *search = context;

	for (struct query *query = search->queries; query < search->end; query++) {
		const char *callee = query->mark->callee;

		query->found |= matches(query, MARK_SYMBOL, name);
		if (!code.address)
			continue;
		/* A cold part is jumped to: a return probe there would wreck the stack. */
		if (matches(query, MARK_FUNCTION, name) && !strstr(name, ".cold"))
			keep_function(query, &query->functions, code);
		if (callee && glob_matches(callee, query->callee_literal_len, name))
			keep_function(query, &query->callees, code);
	}
}

static void search_table(struct search *search, Elf_Data *table, size_t strings)
{
	GElf_Sym symbol;

	for (int i = 0; i < INT_MAX && gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(search->elf, strings, symbol.st_name);
		bool function = GELF_ST_TYPE(symbol.st_info) == STT_FUNC;

		if (name && symbol.st_shndx != SHN_UNDEF)
			visit_symbol(search, name,
				     (struct extent){ function ? symbol.st_value : 0, symbol.st_size });
	}
}

static bool wants_symbols(const struct search *search)
{
	for (const struct query *query = search->queries; query < search->end; query++)
		if (query->mark->kind == MARK_SYMBOL || query->mark->kind == MARK_FUNCTION)
			return true;
	return false;
}

static void search_symbols(struct search *search, Elf_Scn *table)
{
	GElf_Shdr header = {};

	if (!wants_symbols(search))
		return;
	if (gelf_getshdr(table, &header))
		search_table(search, elf_getdata(table, NULL), header.sh_link);
	if (search->is_go && header.sh_type != SHT_SYMTAB)
		golang_each_function(&search->segments, visit_symbol, search);
	for (struct query *query = search->queries; query < search->end; query++)
		for (unsigned int i = 0; i < query->functions.count; i++)
			place_in_function(search, query, query->functions.items[i]);
}

/* Copies the string at @from, which may be cut off by @end, and returns where the next starts. */
static const char *take_string(char text[static NOTE_TEXT_SIZE], const char *from, const char *end)
{
	size_t len = strnlen(from, end - from);

	snprintf(text, NOTE_TEXT_SIZE, "%.*s", (int)MIN(len, NOTE_TEXT_SIZE - 1), from);
	return MIN(from + len + 1, end);
}

/* A note holds three addresses, then the provider, the name and the arguments. */
static void search_note(struct search *search, const char *note, size_t size)
{
	char provider[NOTE_TEXT_SIZE], name[NOTE_TEXT_SIZE], arguments[NOTE_TEXT_SIZE];
	struct { uint64_t site, base, semaphore; } at;
	const char *next, *end = note + size;
	char full_name[2 * NOTE_TEXT_SIZE];
	struct site site = {};
	uint64_t shift;

	if (size <= sizeof(at))
		return;
	next = take_string(provider, note + sizeof(at), end);
	next = take_string(name, next, end);
	take_string(arguments, next, end);
	snprintf(full_name, sizeof(full_name), "%s:%s", provider, name);
	memcpy(&at, note, sizeof(at));
	shift = search->usdt_base && at.base ? search->usdt_base - at.base : 0;
	site.offset = file_offset(search, at.site + shift, PF_X);
	site.semaphore = at.semaphore ? file_offset(search, at.semaphore + shift, PF_W) : 0;
	if (at.semaphore && !site.semaphore)
		return;
	for (struct query *query = search->queries; query < search->end; query++) {
		if (matches(query, MARK_USDT, full_name)) {
			arguments_from_note(arguments, site.arguments);
			add_site(query, &site);
		}
	}
}

static void search_notes(struct search *search, Elf_Data *notes)
{
	size_t next = 0, name_at, note_at;
	GElf_Nhdr header;

	while ((next = gelf_getnote(notes, next, &header, &name_at, &note_at)))
		if (header.n_type == NT_STAPSDT)
			search_note(search, (char *)notes->d_buf + note_at, header.n_descsz);
}

static void search_sections(struct search *search)
{
	Elf_Scn *section = NULL, *symbols = NULL, *notes = NULL;
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(search->elf, &names))
		return;
	segments_read(&search->segments, search->elf);
	while ((section = elf_nextscn(search->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(search->elf, names, header.sh_name) ?: "";

		for (struct query *query = search->queries; query < search->end; query++)
			query->found |= matches(query, MARK_SECTION, name);
		if (!strcmp(name, ".stapsdt.base"))
			search->usdt_base = header.sh_addr;
		if (!strcmp(name, ".note.stapsdt"))
			notes = section;
		search->is_go |= !strcmp(name, ".go.buildinfo") || !strcmp(name, ".gopclntab");
		/* The full table includes the dynamic one. */
		if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !symbols))
			symbols = section;
	}
	/* Notes, instructions and registers are all read as x86-64's. */
	if (gelf_getclass(search->elf) != ELFCLASS64)
		return;
	search_notes(search, elf_getdata(notes, NULL));
	search_symbols(search, symbols);
	for (struct query *query = search->queries; query < search->end; query++)
		query->found &= !query->failed;
}

static void on_truncation(int signal)
{
	siglongjmp(truncated, signal);
}

static void clear(struct query *queries, size_t count)
{
	for (struct query *query = queries; query < queries + count; query++)
		*query = (struct query){
			.mark = query->mark,
			.needs_return = query->needs_return,
			.literal_len = strcspn(query->mark->glob, WILDCARDS),
			.callee_literal_len = strcspn(query->mark->callee ?: "", WILDCARDS),
		};
}

/* Returns false if the file's owner shortened it while it was mapped here. */
static bool search_guarded(struct search *search, int fd)
{
	if (sigsetjmp(truncated, true))
		return false;
	search->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	search_sections(search);
	elf_end(search->elf);
	return true;
}

void image_search(int fd, struct query *queries, size_t count)
{
	struct search search = { .queries = queries, .end = queries + count };
	struct sigaction guard = { .sa_handler = on_truncation }, old;

	clear(queries, count);
	elf_version(EV_CURRENT);
	sigaction(SIGBUS, &guard, &old);
	if (!search_guarded(&search, fd))
		clear(queries, count);
	sigaction(SIGBUS, &old, NULL);
}
