/* Files, folders and descriptors. These calls block, so an event loop gives them only small work.
 * Paths are relative to `dir_fd`, which may be AT_FDCWD. */
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include "proto/json.h"

/* Closes the descriptor when it leaves scope. Initialise it at its declaration, with -1 if need be.
 */
#define AUTO_FD __attribute__((cleanup(fd_close)))

/* Closes *fd unless it is -1, and leaves -1. errno is kept. */
void fd_close(int *fd);

/* Hands over a scoped descriptor: gives its value and leaves -1. */
int fd_take(int *fd);

bool fd_pipe(int *read_fd, int *write_fd, struct error *err);

/* A file in memory that holds the bytes, to be a child's input; or -1, with errno set. */
int fd_from_bytes(const void *bytes, size_t size);

void fd_set_nonblocking(int fd);
bool fd_write_all(int fd, const void *bytes, size_t size);
bool fd_write_json_line(int fd, const json_t *value);

/* One read of at most `most` bytes, appended to `out`. Returns what read(2) did. */
ssize_t fd_read_some(int fd, struct buf *out, size_t most);

/* Appends a whole regular file, and refuses one of over `limit` bytes. */
bool file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);

/* Replaces the file in one step, so that nobody sees half of it. */
bool file_write(int dir_fd, const char *path, const void *bytes, size_t size, mode_t mode,
                struct error *err);

/* Gives a draft its name, unless something has that name; errno is then EEXIST. */
bool file_rename_new(const char *draft, const char *path);

/* For the JSON files that carrel itself writes. The caller owns the result; NULL on failure. */
json_t *file_read_json(int dir_fd, const char *path, struct error *err);
bool file_write_json(int dir_fd, const char *path, const json_t *value, struct error *err);

/* The same for a file that people read and edit. */
bool file_write_document(int dir_fd, const char *path, const json_t *value, struct error *err);

/* Lends fn each line that is a JSON object, and skips the others, such as one that was cut off. */
bool file_read_json_lines(int dir_fd, const char *path, void (*fn)(void *arg, json_t *line),
                          void *arg, struct error *err);

/* Whether anything has that name, a dangling link included. */
bool file_exists(int dir_fd, const char *path);

/* Makes the folder and its missing parents. */
bool file_make_folders(int dir_fd, const char *path, mode_t mode, struct error *err);

/* Adds the names in a folder, sorted, without "." and "..". */
bool file_list(int dir_fd, const char *path, struct words *names, struct error *err);

/* Removes a file or a whole tree, following no link. A missing path is no failure. */
bool file_remove_tree(int dir_fd, const char *path, struct error *err);
