/* A growing list of strings that it owns, such as a command. A zeroed one is empty. */
#pragma once

#include "proto/memory.h"

struct words {
    char **items; /* ends in NULL once a word has been added */
    size_t count;
};

#define AUTO_WORDS __attribute__((cleanup(words_free)))

/* Adds a copy of each argument as one word. */
#define words_add(words, ...) words_add_list(words, (const char *const[]){__VA_ARGS__, NULL})

void words_add_list(struct words *words, const char *const *list);
void words_format(struct words *words, const char *format, ...) PRINTF(2, 3);
bool words_contain(const struct words *words, const char *word);

void words_sort(struct words *words);

/* The words as a list that ends in NULL, lent until the next change. */
const char *const *words_list(const struct words *words);

/* The words with `separator` between them. The caller frees it. */
char *words_join(const char *const *list, const char *separator);

void words_free(struct words *words);
