// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <gelf.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "image.h"

#define NT_STAPSDT 3
#define MAX_SEGMENTS 64
#define NOTE_TEXT_SIZE 256

struct search {
	Elf *elf;
	struct query *queries, *end;
	/* Where .stapsdt.base is, which tells how far a prelinker moved the file. */
	uint64_t usdt_base;
};

static sigjmp_buf truncated;

/* Returns 0 unless a segment with the permission @flag loads @address from the file. */
static uint64_t file_offset(Elf *elf, uint64_t address, unsigned int flag)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & flag &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

static bool matches(const struct query *query, enum mark_kind kind, const char *name)
{
	return query->mark->kind == kind && !strncmp(query->mark->glob, name, query->literal_len) &&
	       !fnmatch(query->mark->glob, name, 0);
}

/* Only a USDT site has a text for its @arguments. */
static void add_site(Elf *elf, struct query *query, uint64_t address, uint64_t semaphore,
		     const char *arguments)
{
	struct site site = {
		.offset = file_offset(elf, address, PF_X),
		.semaphore = semaphore ? file_offset(elf, semaphore, PF_W) : 0,
	};

	if (!site.offset || (semaphore && !site.semaphore))
		return;
	for (unsigned int i = 0; i < query->nr_sites; i++)
		if (query->sites[i].offset == site.offset)
			return;
	if (arguments)
		arguments_from_note(arguments, site.arguments);
	else
		arguments_from_abi(site.arguments);
	if (query->nr_sites == MAX_SITES)
		query->overflowed = true;
	else
		query->sites[query->nr_sites++] = site;
	query->found = !query->overflowed;
}

static void search_symbols(struct search *search, Elf_Data *table, size_t strings)
{
	GElf_Sym symbol;

	for (int i = 0; i < INT_MAX && gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(search->elf, strings, symbol.st_name);
		bool function = GELF_ST_TYPE(symbol.st_info) == STT_FUNC;

		if (!name || symbol.st_shndx == SHN_UNDEF)
			continue;
		for (struct query *query = search->queries; query < search->end; query++) {
			query->found |= matches(query, MARK_SYMBOL, name);
			/* A cold part is jumped to: a return probe there would wreck the stack. */
			if (function && matches(query, MARK_FUNCTION, name) &&
			    !strstr(name, ".cold"))
				add_site(search->elf, query, symbol.st_value, 0, NULL);
		}
	}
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
	uint64_t shift;

	if (size <= sizeof(at))
		return;
	next = take_string(provider, note + sizeof(at), end);
	next = take_string(name, next, end);
	take_string(arguments, next, end);
	snprintf(full_name, sizeof(full_name), "%s:%s", provider, name);
	memcpy(&at, note, sizeof(at));
	shift = search->usdt_base && at.base ? search->usdt_base - at.base : 0;
	for (struct query *query = search->queries; query < search->end; query++)
		if (matches(query, MARK_USDT, full_name))
			add_site(search->elf, query, at.site + shift,
				 at.semaphore ? at.semaphore + shift : 0, arguments);
}

static void search_notes(struct search *search, Elf_Data *notes)
{
	size_t next = 0, name_at, note_at;
	GElf_Nhdr header;

	if (gelf_getclass(search->elf) != ELFCLASS64)
		return;
	while ((next = gelf_getnote(notes, next, &header, &name_at, &note_at)))
		if (header.n_type == NT_STAPSDT)
			search_note(search, (char *)notes->d_buf + note_at, header.n_descsz);
}

static void search_sections(struct search *search)
{
	Elf_Scn *section = NULL, *symbols = NULL, *notes = NULL;
	size_t names, strings = 0;
	GElf_Shdr header;

	if (elf_getshdrstrndx(search->elf, &names))
		return;
	while ((section = elf_nextscn(search->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(search->elf, names, header.sh_name) ?: "";

		for (struct query *query = search->queries; query < search->end; query++)
			query->found |= matches(query, MARK_SECTION, name);
		if (!strcmp(name, ".stapsdt.base"))
			search->usdt_base = header.sh_addr;
		if (!strcmp(name, ".note.stapsdt"))
			notes = section;
		/* The full table includes the dynamic one. */
		if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !symbols)) {
			symbols = section;
			strings = header.sh_link;
		}
	}
	search_notes(search, elf_getdata(notes, NULL));
	search_symbols(search, elf_getdata(symbols, NULL), strings);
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
			.literal_len = strcspn(query->mark->glob, "*?[\\"),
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
