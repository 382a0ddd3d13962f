/* Writes one JSON object a field at a time, so that a long list is never whole in memory. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* ASCII, so that no terminal takes a C1 character for a control code. */
#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6))

struct json_stream {
    json_dump_callback_t write;
    FILE *file;
    GString *pending;
    GHashTable *shared_texts;
    bool needs_comma;
};

struct json_stream json_stream_open(json_dump_callback_t write, FILE *file);
void json_stream_close(struct json_stream *stream);

/* These two free the value. Names are the program's own words, and are not escaped. */
void json_stream_field(struct json_stream *stream, const char *name, json_t *value);
void json_stream_item(struct json_stream *stream, json_t *value);

/* A field whose items follow. */
void json_stream_begin_list(struct json_stream *stream, const char *name);
void json_stream_end_list(struct json_stream *stream);

/* json_decref(), in the form that a GLib table takes. */
void json_drop(void *value);
