// SPDX-License-Identifier: GPL-2.0
/*
 * The table (.gopclntab) gives offsets from the start of Go's code. Neither that
 * start nor the table itself reliably has a section: an external linker puts C
 * first and merges the table into other data. The runtime's module record holds
 * both addresses, so that is what is looked for. The layouts are those of
 * runtime/symtab.go.
 */
#include <string.h>
#include <sys/param.h>

#include "runtime/golang.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1
/* The names follow the header, after some padding. */
#define MAX_NAMES_OFFSET 256
#define NAME_SIZE 256

struct slice {
	uint64_t address, len, capacity;
};

struct module {
	uint64_t header;
	struct slice names, units, files, pc_values, records, functions;
	uint64_t buckets, min_pc, max_pc, text;
};

struct header {
	uint32_t magic;
	uint8_t padding[2], quantum, pointer_size;
	uint64_t nr_functions, nr_files, text, names_offset;
};

/* One more than there are functions, to give the last one's end. */
struct entry {
	uint32_t code_offset, record_offset;
};

struct record {
	uint32_t code_offset, name_offset;
};

static bool read_entry(const struct segments *segments, const struct module *module, uint64_t index,
		       struct entry *entry)
{
	return segments_copy(segments, module->functions.address + index * sizeof(*entry), entry,
			     sizeof(*entry));
}

/* A wrong start would put breakpoints inside instructions, so everything must agree. */
static bool is_module(const struct segments *segments, const struct module *module)
{
	struct entry first, last;
	struct header header;

	return segments_copy(segments, module->header, &header, sizeof(header)) &&
	       (header.magic == MAGIC_GO_1_18 || header.magic == MAGIC_GO_1_20) &&
	       header.pointer_size == sizeof(uint64_t) &&
	       module->names.address == module->header + header.names_offset &&
	       header.nr_functions < MIN(segments->file_size, MAX_TABLE_BYTES) / sizeof(first) &&
	       module->names.len <= MAX_TABLE_BYTES &&
	       module->functions.len == header.nr_functions + 1 &&
	       read_entry(segments, module, 0, &first) &&
	       read_entry(segments, module, header.nr_functions, &last) &&
	       module->min_pc == module->text + first.code_offset &&
	       module->max_pc == module->text + last.code_offset;
}

static bool may_begin_module(uint64_t header, uint64_t names)
{
	return names > header && names - header <= MAX_NAMES_OFFSET;
}

static bool find_in(const struct segments *segments, const GElf_Phdr *segment, uint64_t size,
		    struct module *module)
{
	for (uint64_t at = -segment->p_vaddr % sizeof(uint64_t);
	     at + sizeof(*module) <= size; at += sizeof(uint64_t)) {
		const char *bytes = segments->file + segment->p_offset + at;
		uint64_t words[2];

		memcpy(words, bytes, sizeof(words));
		if (!may_begin_module(words[0], words[1]))
			continue;
		memcpy(module, bytes, sizeof(*module));
		if (is_module(segments, module))
			return true;
	}
	return false;
}

static bool find_module(const struct segments *segments, struct module *module)
{
	uint64_t left = MAX_TABLE_BYTES;

	for (const GElf_Phdr *at = segments->items; at < segments->items + segments->count; at++) {
		uint64_t size = at->p_flags & PF_W ? MIN(at->p_filesz, left) : 0;

		if (find_in(segments, at, size, module))
			return true;
		left -= size;
	}
	return false;
}

/* Applies those that follow @at and fall inside the record that @at begins. */
static bool relocate(const struct segments *segments, struct elf_table relocations, size_t at,
		     struct module *module)
{
	Elf64_Rela first, entry;

	memcpy(&first, relocations.bytes + at, sizeof(first));
	if (!segments_copy(segments, first.r_offset, module, sizeof(*module)))
		return false;
	for (size_t i = 0; i < sizeof(*module) / sizeof(uint64_t) &&
	     at + sizeof(entry) <= relocations.size; i++, at += sizeof(entry)) {
		memcpy(&entry, relocations.bytes + at, sizeof(entry));
		if (entry.r_offset - first.r_offset <= sizeof(*module) - sizeof(entry.r_addend))
			memcpy((char *)module + (entry.r_offset - first.r_offset), &entry.r_addend,
			       sizeof(entry.r_addend));
	}
	return true;
}

/* In a position-independent program, a linker need not leave the pointers right in the file. */
static bool find_relocated(const struct segments *segments, struct elf_table relocations,
			   struct module *module)
{
	Elf64_Rela pair[2];

	for (size_t at = 0; at + sizeof(pair) <= relocations.size; at += sizeof(*pair)) {
		memcpy(pair, relocations.bytes + at, sizeof(pair));
		if (pair[1].r_offset == pair[0].r_offset + sizeof(uint64_t) &&
		    may_begin_module(pair[0].r_addend, pair[1].r_addend) &&
		    relocate(segments, relocations, at, module) && is_module(segments, module))
			return true;
	}
	return false;
}

static bool read_name(const struct segments *segments, const struct module *module,
		      const struct entry *entry, char name[static NAME_SIZE])
{
	struct record record;
	size_t size;

	if (entry->record_offset > MAX_TABLE_BYTES ||
	    !segments_copy(segments, module->records.address + entry->record_offset, &record,
			   sizeof(record)) ||
	    record.code_offset != entry->code_offset || record.name_offset >= module->names.len)
		return false;
	size = MIN(NAME_SIZE - 1, module->names.len - record.name_offset);
	name[size] = '\0';
	return segments_copy(segments, module->names.address + record.name_offset, name, size);
}

void golang_each_function(const struct segments *segments, struct elf_table relocations,
			  function_visitor visit, void *context)
{
	struct entry entry, next;
	struct module module;
	char name[NAME_SIZE];

	if (!(find_module(segments, &module) || find_relocated(segments, relocations, &module)) ||
	    !read_entry(segments, &module, 0, &entry))
		return;
	for (uint64_t i = 1; i < module.functions.len && read_entry(segments, &module, i, &next);
	     i++, entry = next)
		if (next.code_offset > entry.code_offset &&
		    read_name(segments, &module, &entry, name))
			visit(context, name, (struct extent){ module.text + entry.code_offset,
							      next.code_offset - entry.code_offset });
}
