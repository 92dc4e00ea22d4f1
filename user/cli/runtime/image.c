// SPDX-License-Identifier: GPL-2.0
/*
 * libelf reads the headers. The tables are read here, an entry at a time, since libelf would
 * inflate a compressed one without limit, and trusts what it has checked once to stay as it is.
 */
#include <fnmatch.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/arch.h"
#include "runtime/contents.h"
#include "runtime/golang.h"
#include "runtime/image.h"

#define NT_STAPSDT 3
#define NOTE_ALIGN 4
#define NOTE_TEXT_SIZE 256
#define NAME_SIZE 4096
/* Names can overlap, so that a small file holds a great length of them. Real ones barely do. */
#define MAX_NAME_BYTES_PER_BYTE 8
#define WILDCARDS "*?[\\"

/* The literal bytes among a pattern's first eight. */
struct prefix {
	uint64_t bytes, mask;
};

struct search {
	Elf *elf;
	struct segments segments;
	struct query *queries, *end;
	/* Where .stapsdt.base is, which tells how far a prelinker moved the file. */
	uint64_t usdt_base;
	size_t relocations_index;
	size_t name_bytes_left;
	bool is_go, too_large;
};

/* One function's instructions, on behalf of one query. */
struct walk {
	struct search *search;
	struct query *query;
	uint64_t entry;
};

/* Empty if there is no such section, or it is not all in the file. */
static struct elf_table table_at(struct search *search, size_t index)
{
	GElf_Shdr header;
	const char *bytes;

	if (!index || !gelf_getshdr(elf_getscn(search->elf, index), &header))
		return (struct elf_table){};
	bytes = segments_bytes(&search->segments, header.sh_offset, header.sh_size);
	search->too_large |= bytes && header.sh_size > MAX_TABLE_BYTES;
	return (struct elf_table){ bytes, bytes && !search->too_large ? header.sh_size : 0 };
}

static bool afford_name(struct search *search, size_t len)
{
	search->too_large |= len > search->name_bytes_left;
	search->name_bytes_left -= len;
	return !search->too_large;
}

/* Returns false for a name that is too long, or does not end inside @strings. */
static bool read_name(struct search *search, struct elf_table strings, size_t offset,
		      char name[static NAME_SIZE])
{
	size_t most, len;

	if (offset >= strings.size || search->too_large)
		return false;
	most = MIN(strings.size - offset, NAME_SIZE);
	len = strnlen(strings.bytes + offset, most);
	if (!afford_name(search, len) || len == most)
		return false;
	memcpy(name, strings.bytes + offset, len);
	name[len] = '\0';
	return true;
}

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

	if (walk->search->is_go)
		arguments_from_go(site.arguments);
	else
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

static void visit_go_function(void *search, const char *name, struct extent code)
{
	if (afford_name(search, strlen(name)))
		visit_symbol(search, name, code);
}

static struct prefix prefix_of(const char *glob, size_t literal_len)
{
	struct prefix prefix = {};

	memcpy(&prefix.bytes, glob, MIN(literal_len, sizeof(prefix.bytes)));
	memset(&prefix.mask, 0xff, MIN(literal_len, sizeof(prefix.mask)));
	return prefix;
}

/* Of every pattern for a symbol, and then one that matches anything. */
static struct prefix *list_prefixes(const struct search *search, size_t *count)
{
	struct prefix *list = must(calloc(2 * (search->end - search->queries) + 1, sizeof(*list)));

	*count = 0;
	for (const struct query *query = search->queries; query < search->end; query++) {
		if (query->mark->kind == MARK_SYMBOL || query->mark->kind == MARK_FUNCTION)
			list[(*count)++] = prefix_of(query->mark->glob, query->literal_len);
		if (query->mark->callee)
			list[(*count)++] = prefix_of(query->mark->callee, query->callee_literal_len);
	}
	return list;
}

/* Turns away nearly every name without reading all of it. */
static bool may_match(const struct prefix *list, size_t count, struct elf_table strings, size_t offset)
{
	const struct prefix *prefix = list;
	uint64_t start;

	if (offset + sizeof(start) > strings.size)
		return true;
	memcpy(&start, strings.bytes + offset, sizeof(start));
	while ((start & prefix->mask) != prefix->bytes)
		prefix++;
	return prefix < list + count;
}

static void search_table(struct search *search, struct elf_table symbols, struct elf_table strings)
{
	size_t nr_prefixes;
	struct prefix *prefixes = list_prefixes(search, &nr_prefixes);
	char name[NAME_SIZE];
	Elf64_Sym symbol;

	for (size_t at = 0; at + sizeof(symbol) <= symbols.size; at += sizeof(symbol)) {
		bool function;

		memcpy(&symbol, symbols.bytes + at, sizeof(symbol));
		function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
		if (symbol.st_shndx != SHN_UNDEF &&
		    may_match(prefixes, nr_prefixes, strings, symbol.st_name) &&
		    read_name(search, strings, symbol.st_name, name))
			visit_symbol(search, name,
				     (struct extent){ function ? symbol.st_value : 0, symbol.st_size });
	}
	free(prefixes);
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
		search_table(search, table_at(search, elf_ndxscn(table)),
			     table_at(search, header.sh_link));
	if (search->is_go && header.sh_type != SHT_SYMTAB)
		golang_each_function(&search->segments, table_at(search, search->relocations_index),
				     visit_go_function, search);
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

static void search_notes(struct search *search, struct elf_table notes)
{
	Elf64_Nhdr header;

	for (size_t at = 0; at + sizeof(header) <= notes.size;
	     at += roundup((size_t)header.n_descsz, NOTE_ALIGN)) {
		memcpy(&header, notes.bytes + at, sizeof(header));
		at += sizeof(header) + roundup((size_t)header.n_namesz, NOTE_ALIGN);
		if (header.n_type == NT_STAPSDT && at + header.n_descsz <= notes.size)
			search_note(search, notes.bytes + at, header.n_descsz);
	}
}

static void search_sections(struct search *search)
{
	Elf_Scn *section = NULL, *symbols = NULL;
	size_t names_index, notes_index = 0;
	char name[NAME_SIZE];
	struct elf_table names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(search->elf, &names_index))
		return;
	segments_read(&search->segments, search->elf);
	names = table_at(search, names_index);
	while ((section = elf_nextscn(search->elf, section)) && gelf_getshdr(section, &header)) {
		if (!read_name(search, names, header.sh_name, name))
			*name = '\0';
		for (struct query *query = search->queries; query < search->end; query++)
			query->found |= matches(query, MARK_SECTION, name);
		if (!strcmp(name, ".stapsdt.base"))
			search->usdt_base = header.sh_addr;
		if (!strcmp(name, ".note.stapsdt"))
			notes_index = elf_ndxscn(section);
		if (!strcmp(name, ".rela.dyn"))
			search->relocations_index = elf_ndxscn(section);
		search->is_go |= !strcmp(name, ".go.buildinfo") || !strcmp(name, ".gopclntab");
		/* The full table includes the dynamic one. */
		if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !symbols))
			symbols = section;
	}
	/* A program for another processor runs in an emulator, to which a breakpoint is damage. */
	if (gelf_getclass(search->elf) != ELFCLASS64 ||
	    elf64_getehdr(search->elf)->e_machine != arch.elf_machine)
		return;
	search_notes(search, table_at(search, notes_index));
	search_symbols(search, symbols);
	for (struct query *query = search->queries; query < search->end; query++)
		query->found &= !query->failed;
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

/*
 * libelf allocates for each section and segment at once, and extended numbering would let a
 * sparse file claim billions. No linked program has so many that it needs that.
 */
static bool is_plain_elf(const struct contents *file)
{
	const Elf32_Ehdr *narrow = (const void *)file->bytes;
	const Elf64_Ehdr *wide = (const void *)file->bytes;

	if (file->size < sizeof(*wide) || memcmp(file->bytes, ELFMAG, SELFMAG))
		return false;
	if (file->bytes[EI_CLASS] == ELFCLASS32)
		return narrow->e_shnum && narrow->e_phnum != PN_XNUM;
	return wide->e_shnum && wide->e_phnum != PN_XNUM;
}

bool image_search(int fd, struct query *queries, size_t count)
{
	struct search search = { .queries = queries, .end = queries + count };
	struct contents file;

	clear(queries, count);
	if (!contents_map(&file, fd))
		return true;
	if (is_plain_elf(&file)) {
		search.name_bytes_left = MIN(file.size * MAX_NAME_BYTES_PER_BYTE, MAX_TABLE_BYTES);
		elf_version(EV_CURRENT);
		search.elf = elf_memory(file.bytes, file.size);
		search_sections(&search);
		elf_end(search.elf);
	}
	if (!contents_unmap(&file) || search.too_large)
		clear(queries, count);
	return !search.too_large;
}
