/* The stand-in driver: as much of the computer protocol as a start and typing need. It notes in the
 * cue's ledger each number that it is asked to type. */
#pragma once

#include "proto/json.h"
#include "tests/faults/cue.h"

#define DRIVER_SOCKET "driver.sock"
#define DRIVER_TOKEN "the-stand-in-s-control-token"

/* Two pixels each. */
#define DRIVER_DRAWN_PNG                                                                           \
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAAAAADRSSBWAAAAC0lEQVR4nGNg+A8AAQIBAEK+vGgAAAAASUVORK5CYII="
#define DRIVER_BLACK_PNG                                                                           \
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAAAAADRSSBWAAAAC0lEQVR4nGNgYAAAAAMAAbitOmMAAAAASUVORK5CYII="

/* A request that has had its effect, and the answer that it is due. */
struct visit {
    struct cue *cue;
    int fd;
    json_t *answer;
    bool hang_up; /* once it has been dealt with */
};

/* Serves from the event loop. */
void driver_open(struct cue *cue);

void driver_answer(struct visit *visit);

/* Writes an HTTP answer that announces a body of `announced` bytes, whatever it has. */
bool driver_write(struct visit *visit, int status, size_t announced, const struct buf *body);

/* The image block of an answer, or NULL. */
json_t *driver_image_of(const json_t *answer);
