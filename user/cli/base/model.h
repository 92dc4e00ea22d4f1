/* SPDX-License-Identifier: GPL-2.0 */
/* Short ways to read and build JSON. A missing member reads as null, and null as empty. */
#ifndef MUTASTAT_CLI_MODEL_H
#define MUTASTAT_CLI_MODEL_H

#include <json.h>

#include "base/util.h"

#define MODEL_FORMAT 1

json_object *get(json_object *object, const char *key);
int64_t get_int(json_object *object, const char *key);
double get_ratio(json_object *object, const char *key);
bool get_flag(json_object *object, const char *key);
const char *get_text(json_object *object, const char *key);
size_t count_items(json_object *array);
/* Returns NULL past the end. */
json_object *item_at(json_object *array, size_t index);

json_object *new_text(const char *bytes);
json_object *new_count(uint64_t value);
json_object *new_ratio(double ratio);
/* An object that states its format. */
json_object *new_document(void);

/* Takes over @value, which may be NULL for null, and returns it. */
json_object *put(json_object *object, const char *key, json_object *value);
void put_int(json_object *object, const char *key, int64_t value);
void copy_member(json_object *to, json_object *from, const char *key);
/* Each adds an empty one, and returns it. */
json_object *put_object(json_object *parent, const char *key);
json_object *put_array(json_object *parent, const char *key);
json_object *append_object(json_object *array);

#endif
