/* The literals of a Python module, as JSON. The module is only read, and never run.
 *
 * Tuples and sets become lists. Each error begins "FILE: line N: ". */
#pragma once

#include "proto/json.h"

struct python;

#define AUTO_PYTHON __attribute__((cleanup(python_close)))

/* NULL if the bytes cannot be cut into statements. `file` is for errors. */
struct python *python_open(const char *file, const char *bytes, size_t size, struct error *err);
void python_close(struct python **python);

/* The value of a constant of the module, which is lent. It must be of that type, and nothing else
 * may be seen to change it. If there is none it is null, or an error if it is `needed`. */
json_t *python_constant(struct python *python, const char *name, json_type type, bool needed,
                        struct error *err);

/* The keywords that a decorator of a class is called with, as an object that is lent. They may name
 * constants, and call the `makers`, which gives an object of their keywords too. The class may have
 * no decorator but the `known`, on itself or on its methods. Each word of those two lists has a
 * space before and after it. */
json_t *python_decorator(struct python *python, const char *class_name, const char *decorator,
                         const char *makers, const char *known, struct error *err);

/* Puts the file, and the line of a value that it lent, before the error. It gives false. */
bool python_blame(const struct python *python, const json_t *value, struct error *err);
