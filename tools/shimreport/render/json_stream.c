/*
 * Most of a large report is stack frames, and the same few occur millions of times. So Jansson
 * encodes an object that has several references only once, and its text is used again. To find
 * those, the containers round them are written here.
 */
#include "shimreport/render/json_stream.h"

enum {
    FLUSH_SIZE = 64 * 1024
};

void json_drop(void *value)
{
    json_decref(value);
}

struct json_stream json_stream_open(json_dump_callback_t write, FILE *file)
{
    return (struct json_stream){write, file, g_string_new("{"),
                                g_hash_table_new_full(NULL, NULL, json_drop, free), false};
}

static void flush(struct json_stream *stream)
{
    stream->write(stream->pending->str, stream->pending->len, stream->file);
    g_string_truncate(stream->pending, 0);
}

void json_stream_close(struct json_stream *stream)
{
    g_string_append_c(stream->pending, '}');
    flush(stream);
    g_string_free(stream->pending, true);
    g_hash_table_unref(stream->shared_texts);
}

static int append_text(const char *text, size_t size, void *pending)
{
    g_string_append_len(pending, text, (gssize)size);
    return 0;
}

/* `name` is NULL in a list. */
static void begin_value(struct json_stream *stream, const char *name)
{
    if (stream->pending->len >= FLUSH_SIZE)
        flush(stream);
    if (stream->needs_comma)
        g_string_append_c(stream->pending, ',');
    if (name) {
        g_string_append_c(stream->pending, '"');
        g_string_append(stream->pending, name);
        g_string_append(stream->pending, "\":");
    }
    stream->needs_comma = true;
}

static void put_bracket(struct json_stream *stream, char bracket)
{
    g_string_append_c(stream->pending, bracket);
    stream->needs_comma = bracket == ']' || bracket == '}';
}

static const char *shared_text(struct json_stream *stream, json_t *value)
{
    char *text = g_hash_table_lookup(stream->shared_texts, value);
    if (!text) {
        text = json_dumps(value, JSON_STYLE);
        g_hash_table_insert(stream->shared_texts, json_incref(value), text);
    }
    return text;
}

static void put_value(struct json_stream *stream, const char *name, json_t *value)
{
    if (!value) /* Jansson could not make it, and would leave it out too */
        return;
    begin_value(stream, name);
    if (json_is_array(value)) {
        put_bracket(stream, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            put_value(stream, NULL, json_array_get(value, i));
        put_bracket(stream, ']');
    } else if (json_is_object(value) && value->refcount > 1) {
        g_string_append(stream->pending, shared_text(stream, value));
    } else if (json_is_object(value)) {
        put_bracket(stream, '{');
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            put_value(stream, json_object_iter_key(at), json_object_iter_value(at));
        put_bracket(stream, '}');
    } else {
        json_dump_callback(value, append_text, stream->pending, JSON_STYLE | JSON_ENCODE_ANY);
    }
}

void json_stream_field(struct json_stream *stream, const char *name, json_t *value)
{
    put_value(stream, name, value);
    json_decref(value);
}

void json_stream_item(struct json_stream *stream, json_t *value)
{
    json_stream_field(stream, NULL, value);
}

void json_stream_begin_list(struct json_stream *stream, const char *name)
{
    begin_value(stream, name);
    put_bracket(stream, '[');
}

void json_stream_end_list(struct json_stream *stream)
{
    put_bracket(stream, ']');
}
