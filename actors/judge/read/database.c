#include "actors/judge/read/database.h"

#include <endian.h>
#include <sqlite3.h>

#include "actors/judge/limits.h"
#include "actors/judge/value.h"
#include "proto/text.h"

/* From SQLite's "Database File Format". */
#define HEADER_BYTES 100
#define VERSIONS_AT 18
#define LOG_MAGIC 0x377F0682U
#define LOG_HEADER_BYTES 32
#define FRAME_HEADER_BYTES 24
#define JOURNAL_MAGIC "\xD9\xD5\x05\xF9\x20\xA1\x63\xD7"

#define EXACT_INTEGER (INT64_C(1) << 53)
#define AUTO_STATEMENT __attribute__((cleanup(finalize)))

bool database_is_mid_write(const struct buf *journal)
{
    return text_starts(buf_text(journal), JOURNAL_MAGIC);
}

static uint32_t word_at(const char *bytes, bool big_endian)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof(word));
    return big_endian ? be32toh(word) : le32toh(word);
}

static void add_to_sums(uint32_t sums[2], const char *bytes, size_t size, bool big_endian)
{
    for (size_t at = 0; at < size; at += 8) {
        sums[0] += word_at(bytes + at, big_endian) + sums[1];
        sums[1] += word_at(bytes + at + 4, big_endian) + sums[0];
    }
}

static bool sums_are(const uint32_t sums[2], const char *stored)
{
    return sums[0] == word_at(stored, true) && sums[1] == word_at(stored + 4, true);
}

/* The place of the last frame that commits, or 0. As for SQLite, a bad frame ends the log. */
static size_t find_last_commit(const struct buf *log, size_t page_bytes)
{
    bool big_endian = word_at(log->data, true) & 1;
    uint32_t sums[2] = {0};
    size_t last = 0, frame_bytes = FRAME_HEADER_BYTES + page_bytes;
    add_to_sums(sums, log->data, 24, big_endian);
    if (!sums_are(sums, log->data + 24))
        return 0;
    for (size_t at = LOG_HEADER_BYTES; at + frame_bytes <= log->size; at += frame_bytes) {
        const char *frame = log->data + at;
        add_to_sums(sums, frame, 8, big_endian);
        add_to_sums(sums, frame + FRAME_HEADER_BYTES, page_bytes, big_endian);
        if (memcmp(frame + 8, log->data + 16, 8) != 0 || !sums_are(sums, frame + 16) ||
            !word_at(frame, true))
            break;
        last = word_at(frame + 4, true) ? at : last;
    }
    return last;
}

static bool apply_log(struct buf *bytes, const struct buf *log, struct error *err)
{
    if (!log || log->size < LOG_HEADER_BYTES)
        return true;
    size_t page_bytes = word_at(log->data + 8, true);
    if ((word_at(log->data, true) & ~1U) != LOG_MAGIC || page_bytes < 512 ||
        page_bytes > 64 * KIB || page_bytes % 512)
        return error_set(err, ERROR_FAILED, "its write-ahead log is broken");
    size_t last = find_last_commit(log, page_bytes);
    if (!last)
        return true;
    size_t pages = word_at(log->data + last + 4, true), size = pages * page_bytes;
    if (size > 2 * LIMIT_JUDGED_BYTES)
        return error_set(err, ERROR_FAILED, "its write-ahead log makes it too large");
    if (size > bytes->size) {
        memset(buf_reserve(bytes, size - bytes->size), 0, size - bytes->size);
        buf_commit(bytes, size - bytes->size);
    }
    buf_truncate(bytes, size);
    for (size_t at = LOG_HEADER_BYTES; at <= last; at += FRAME_HEADER_BYTES + page_bytes) {
        size_t page = word_at(log->data + at, true);
        if (page <= pages)
            memcpy(bytes->data + (page - 1) * page_bytes, log->data + at + FRAME_HEADER_BYTES,
                   page_bytes);
    }
    return true;
}

static void finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

/* NULL on failure, which a step then reports. */
static sqlite3_stmt *prepare(sqlite3 *db, const char *format, const char *name)
{
    sqlite3_stmt *statement = NULL;
    char *query = xcheck(sqlite3_mprintf(format, name));
    sqlite3_prepare_v2(db, query, -1, &statement, NULL);
    sqlite3_free(query);
    return statement;
}

static const char *text_in(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static json_t *hex_of(const void *bytes, size_t size)
{
    AUTO_FREE char *hex = xalloc(2 * size + 1);
    text_hex(hex, bytes, size);
    return json_string(hex);
}

static json_t *read_cell(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        long long number = sqlite3_column_int64(row, column);
        return number >= -EXACT_INTEGER && number <= EXACT_INTEGER
                   ? json_integer(number)
                   : JSON_OBJECT({"integer", json_format("%lld", number)});
    }
    if (type == SQLITE_FLOAT)
        return json_number(sqlite3_column_double(row, column));
    if (type == SQLITE_NULL)
        return json_null();
    const char *bytes =
        type == SQLITE_BLOB ? sqlite3_column_blob(row, column) : text_in(row, column);
    size_t size = (size_t)sqlite3_column_bytes(row, column);
    if (type == SQLITE_BLOB)
        return JSON_OBJECT({"blob_hex", hex_of(bytes, size)});
    json_t *text = json_bytes(bytes, size);
    return utf8_valid(bytes, size)
               ? text
               : JSON_OBJECT({"text", text}, {"bytes_hex", hex_of(bytes, size)});
}

static json_t *read_table(sqlite3 *db, const char *name, size_t *values, struct error *err)
{
    AUTO_STATEMENT sqlite3_stmt *row = prepare(db, "SELECT * FROM \"%w\" NOT INDEXED", name);
    if (!row && sqlite3_errcode(db) == SQLITE_ERROR) /* it needs something that only its app has */
        return JSON_OBJECT({"error", json_text(sqlite3_errmsg(db))});
    json_auto_t *columns = json_array(), *key = json_array(), *rows = json_array();
    int count = sqlite3_column_count(row), status;
    for (int i = 0; i < count; i++)
        json_array_append_new(columns, json_text(xcheck((char *)sqlite3_column_name(row, i))));
    while ((status = sqlite3_step(row)) == SQLITE_ROW) {
        if ((*values += (size_t)count) > LIMIT_VIEW_VALUES)
            return error_null(err, ERROR_FAILED, "it has over %d values", LIMIT_VIEW_VALUES);
        json_t *cells = json_array();
        for (int i = 0; i < count; i++)
            json_array_append_new(cells, read_cell(row, i));
        json_array_append_new(rows, cells);
    }
    if (status != SQLITE_DONE)
        return NULL;
    AUTO_STATEMENT sqlite3_stmt *part =
        prepare(db, "SELECT name FROM pragma_table_info(%Q) WHERE pk ORDER BY pk", name);
    while (sqlite3_step(part) == SQLITE_ROW)
        json_array_append_new(key, json_text(text_in(part, 0)));
    return JSON_OBJECT({"columns", json_incref(columns)}, {"primary_key", json_incref(key)},
                       {"rows", json_incref(rows)}, {"truncated", json_false()});
}

/* The check cannot run where a table needs a collation that only its app has. */
static bool is_sound(sqlite3 *db, struct error *err)
{
    AUTO_STATEMENT sqlite3_stmt *check = prepare(db, "PRAGMA quick_check(%s)", "1");
    if (!check || sqlite3_step(check) != SQLITE_ROW)
        return sqlite3_errcode(db) == SQLITE_ERROR;
    return text_is(text_in(check, 0), "ok") ||
           error_set(err, ERROR_FAILED, "it is a corrupt database (%s)", text_in(check, 0));
}

static json_t *read_tables(sqlite3 *db, struct error *err)
{
    json_auto_t *tables = json_object();
    size_t values = 0;
    AUTO_STATEMENT sqlite3_stmt *list = prepare(db, "PRAGMA %s.table_list", "main");
    int status = list ? SQLITE_ROW : SQLITE_ERROR;
    while (list && (status = sqlite3_step(list)) == SQLITE_ROW) {
        const char *name = text_in(list, 1), *type = text_in(list, 2);
        if (!name || text_starts(name, "sqlite_") || text_is(type, "view"))
            continue;
        json_t *table = read_table(db, name, &values, err);
        if (table && text_is(type, "shadow")) /* the inner workings of a full-text index */
            JSON_PUT(table, {"derived", json_true()});
        if (!table || json_object_set_new(tables, name, table) != 0)
            return NULL;
    }
    return status == SQLITE_DONE
               ? JSON_OBJECT({"tables", json_incref(tables)}, {"tables_truncated", json_false()})
               : NULL;
}

json_t *database_read(struct buf *bytes, const struct buf *log, struct error *err)
{
    if (!apply_log(bytes, log, err))
        return NULL;
    if (bytes->size < HEADER_BYTES)
        return error_null(err, ERROR_FAILED, "it is a corrupt database (cut off)");
    memset(bytes->data + VERSIONS_AT, 1, 2); /* it has no log any more */
    sqlite3 *db = NULL;
    json_t *view = NULL;
    sqlite3_int64 size = (sqlite3_int64)bytes->size;
    if (sqlite3_open(":memory:", &db) == SQLITE_OK) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LIMIT_JUDGED_BYTES);
        if (sqlite3_deserialize(db, "main", (uint8_t *)bytes->data, size, size,
                                SQLITE_DESERIALIZE_READONLY) == SQLITE_OK &&
            is_sound(db, err))
            view = read_tables(db, err);
    }
    if (!view && !*err->text)
        error_fill(err, ERROR_FAILED, "it is a corrupt database (%s)", sqlite3_errmsg(db));
    sqlite3_close(db);
    return view;
}

const char *table_column(const json_t *table, size_t index)
{
    return json_string_value(json_array_get(json_object_get(table, "columns"), index));
}

json_t *table_value(const json_t *table, const json_t *row, const char *column)
{
    for (size_t i = 0; table_column(table, i); i++)
        if (text_is(table_column(table, i), column))
            return json_array_get(row, i);
    return NULL;
}

bool table_row_matches(const json_t *table, const json_t *row, const json_t *where)
{
    const char *column;
    json_t *wanted;
    json_object_foreach ((json_t *)where, column, wanted)
        if (!value_same(table_value(table, row, column), wanted))
            return false;
    return true;
}

bool table_is_key(const json_t *table, const char *column)
{
    json_t *part;
    EACH_ITEM (part, json_object_get(table, "primary_key"))
        if (text_is(json_string_value(part), column))
            return true;
    return false;
}
