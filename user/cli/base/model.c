// SPDX-License-Identifier: GPL-2.0
#include <printbuf.h>
#include <stdlib.h>

#include "base/model.h"

json_object *get(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

int64_t get_int(json_object *object, const char *key)
{
	return json_object_get_int64(get(object, key));
}

double get_ratio(json_object *object, const char *key)
{
	return json_object_get_double(get(object, key));
}

bool get_flag(json_object *object, const char *key)
{
	return json_object_get_boolean(get(object, key));
}

const char *get_text(json_object *object, const char *key)
{
	return json_object_get_string(get(object, key)) ?: "";
}

size_t count_items(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *item_at(json_object *array, size_t index)
{
	return index < count_items(array) ? json_object_array_get_idx(array, index) : NULL;
}

json_object *new_text(const char *bytes)
{
	char *text __scoped = valid_text(bytes);

	return must(json_object_new_string(text));
}

static int print_count(json_object *count, struct printbuf *text, int level, int flags)
{
	char digits[NUMBER_BYTES], *end = put_number(digits, json_object_get_uint64(count), 0);

	(void)level;
	(void)flags;
	return printbuf_memappend(text, digits, (int)(end - digits));
}

/* json-c's own go through snprintf(), which takes several times as long. */
json_object *new_count(uint64_t value)
{
	json_object *count = must(json_object_new_uint64(value));

	json_object_set_serializer(count, print_count, NULL, NULL);
	return count;
}

/* Most are never printed, so their digits wait until then. */
json_object *new_ratio(double ratio)
{
	json_object *number = must(json_object_new_double(ratio));

	json_object_set_serializer(number, json_object_double_to_json_string, "%.6f", NULL);
	return number;
}

json_object *new_document(void)
{
	json_object *document = must(json_object_new_object());

	put_int(document, "format", MODEL_FORMAT);
	return document;
}

json_object *put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

void put_int(json_object *object, const char *key, int64_t value)
{
	put(object, key, value < 0 ? must(json_object_new_int64(value)) : new_count(value));
}

void copy_member(json_object *to, json_object *from, const char *key)
{
	put(to, key, json_object_get(get(from, key)));
}

json_object *put_object(json_object *parent, const char *key)
{
	return put(parent, key, must(json_object_new_object()));
}

json_object *put_array(json_object *parent, const char *key)
{
	return put(parent, key, must(json_object_new_array()));
}

json_object *append_object(json_object *array)
{
	json_object *object = must(json_object_new_object());

	json_object_array_add(array, object);
	return object;
}
