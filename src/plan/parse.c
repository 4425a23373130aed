/* Reading a plan that may have been edited by hand, and saying on which line it is wrong.
 *
 * Jansson parses it, but keeps no positions. Its objects do keep their order, and duplicates are
 * refused, so the Nth key met in walking the document is the Nth key in the text. */
#include "plan/plan.h"

#include "host/error.h"
#include "host/format.h"
#include "host/spelling.h"
#include "wire/settings.h"
#include "wire/steering.h"

#include <stdio.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"
#define ANY_SELECTOR "plan=A.dll:A.A@00000000:1:1"

enum {
    PLAN_MAX_BYTES = 4 << 20,
    NEAR_SPELLING = 3
};

typedef struct {
    const char *name, *text;
    size_t size;
    unsigned keys_seen;
    GError **error;
} Reader;

typedef struct Member Member;
struct Member {
    const char *key;
    json_type type; /* JSON_REAL stands for any number */
    bool required;
    const Member *members; /* of an object, or of each object in an array */
    /* For a string: the agent's rule with the value in the place of '*' must parse. */
    const char *trial;
    const char *example;
};

static const Member CHANGE_MEMBERS[] = {
    {"change", JSON_STRING, true, NULL, ANY_SELECTOR ",*", "inline:Peaks.Larger@90b1c3d2=no"},
    {"note", JSON_STRING},
    {NULL},
};

static const Member EVIDENCE_MEMBERS[] = {
    {"benchmark", JSON_STRING}, {"goal", JSON_STRING},     {"ratio", JSON_REAL},
    {"ratio_low", JSON_REAL},   {"ratio_high", JSON_REAL}, {NULL},
};

static const Member ENTRY_MEMBERS[] = {
    {"method", JSON_STRING},
    {"assembly", JSON_STRING, true, NULL, "plan=*:A.A@00000000:1:1", "App.dll"},
    {"il", JSON_STRING, true, NULL, "plan=A.dll:*:1:1", "Peaks.Sum@5c1e77aa"},
    {"runtime", JSON_STRING, true, NULL, "plan=A.dll:A.A@00000000:*:1", "10.0.12"},
    {"jit", JSON_STRING, true, NULL, "plan=A.dll:A.A@00000000:1:*", "f4d2e4bde8aa0a74"},
    {"changes", JSON_ARRAY, true, CHANGE_MEMBERS},
    {"hold", JSON_STRING, false, NULL, ANY_SELECTOR "," STEERING_HOLD "*", "5c1e77aa.90b1c3d2"},
    {"proved", JSON_OBJECT, false, EVIDENCE_MEMBERS},
    {"note", JSON_STRING},
    {NULL},
};

static const Member PLAN_MEMBERS[] = {
    {"version", JSON_REAL, true},
    {"methods", JSON_ARRAY, true, ENTRY_MEMBERS},
    {"note", JSON_STRING},
    {NULL},
};

/* In valid JSON, each colon outside a string follows a key. The first key is number 1. */
static unsigned line_of_key(const Reader *reader, unsigned number)
{
    unsigned line = 1;
    bool in_string = false;
    for (size_t at = 0; at < reader->size && number > 0; at++) {
        char character = reader->text[at];
        at += character == '\\';
        in_string ^= character == '"';
        line += character == '\n';
        number -= character == ':' && !in_string;
    }
    return line;
}

G_GNUC_PRINTF(3, 4) static bool refuse(const Reader *reader, unsigned key, const char *format, ...)
{
    g_autofree char *problem = FORMAT_ARGUMENTS(format);
    return error_set(reader->error, JITSCOPE_ERROR_DAMAGED, "%s:%u: %s", reader->name,
                     line_of_key(reader, key), problem);
}

static bool refuse_key(const Reader *reader, const char *key, const Member *members)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const Member *nearest = members;
    for (const Member *member = members; member->key; member++) {
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", member->key);
        if (spelling_distance(key, member->key) < spelling_distance(key, nearest->key))
            nearest = member;
    }
    if (spelling_distance(key, nearest->key) < NEAR_SPELLING)
        return refuse(reader, reader->keys_seen, "unknown key \"%.60s\"; did you mean \"%s\"?", key,
                      nearest->key);
    return refuse(reader, reader->keys_seen, "unknown key \"%.60s\"; the keys here are %s", key,
                  known->str);
}

/* The agent's own parser is the judge, so that nothing accepted here is ignored there. */
static bool text_check(const Reader *reader, const Member *member, const char *text)
{
    int before = (int)strcspn(member->trial, "*");
    g_autofree char *rule = g_strdup_printf(STEERING_VERSION "/%.*s%s%s", before, member->trial,
                                            text, member->trial + before + 1);
    RuleSet set;
    bool valid = !strpbrk(text, ",/") && !g_str_has_prefix(text, STEERING_HOLD) &&
                 rule_set_parse(&set, rule, strlen(rule)) == NULL;
    if (!valid)
        return refuse(reader, reader->keys_seen,
                      "\"%s\" cannot be \"%.200s\"; it looks like \"%s\"", member->key, text,
                      member->example);

    const Change *change = set.rules[0].changes;
    bool vetted = set.rules[0].change_count == 0 || change->kind != DECISION_KNOB ||
                  setting_find(change->subject, change->value);
    if (!vetted)
        refuse(reader, reader->keys_seen,
               "%.60s=%s is not among the settings known to be safe for one method",
               change->subject, change->value);
    rule_set_clear(&set);
    return vetted;
}

static bool object_check(Reader *reader, json_t *object, const Member *members);

static bool list_check(Reader *reader, json_t *list, const Member *member)
{
    unsigned key = reader->keys_seen;
    size_t most = member->members == ENTRY_MEMBERS ? STEERING_MAX_RULES : STEERING_MAX_CHANGES;
    if (json_array_size(list) > most)
        return refuse(reader, key, "\"%s\" may have %zu items at most", member->key, most);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        unsigned first_key = reader->keys_seen + 1;
        if (!json_is_object(item))
            return refuse(reader, key, "item %zu of \"%s\" should be an object, in { }", i + 1,
                          member->key);
        if (!object_check(reader, item, member->members))
            return false;
        for (size_t j = 0; member->members == ENTRY_MEMBERS && j < i; j++)
            if (plan_entries_collide(json_array_get(list, j), item))
                return refuse(reader, first_key, "entry %zu is for the same method; keep one",
                              j + 1);
    }
    return true;
}

static bool value_check(Reader *reader, json_t *value, const Member *member)
{
    static const char *const EXPECTED[] = {
        [JSON_OBJECT] = "an object, in { }",
        [JSON_ARRAY] = "a list, in [ ]",
        [JSON_STRING] = "text, in quotes",
        [JSON_REAL] = "a number",
    };
    if ((json_is_number(value) ? JSON_REAL : json_typeof(value)) != member->type)
        return refuse(reader, reader->keys_seen, "\"%s\" should be %s", member->key,
                      EXPECTED[member->type]);
    if (member->type == JSON_OBJECT)
        return object_check(reader, value, member->members);
    if (member->type == JSON_ARRAY)
        return list_check(reader, value, member);
    return !member->trial || text_check(reader, member, json_string_value(value));
}

static bool object_check(Reader *reader, json_t *object, const Member *members)
{
    unsigned first_key = reader->keys_seen + (json_object_size(object) > 0);
    for (void *it = json_object_iter(object); it; it = json_object_iter_next(object, it)) {
        const Member *member = members;
        reader->keys_seen++;
        while (member->key && !g_str_equal(member->key, json_object_iter_key(it)))
            member++;
        if (!member->key)
            return refuse_key(reader, json_object_iter_key(it), members);
        if (!value_check(reader, json_object_iter_value(it), member))
            return false;
    }
    for (const Member *member = members; member->key; member++)
        if (member->required && !json_object_get(object, member->key))
            return refuse(reader, first_key, "\"%s\" is missing", member->key);
    return true;
}

/* The version comes first, since a later one may have keys that this one would call wrong. */
static bool document_check(Reader *reader, json_t *document)
{
    const json_t *version = json_object_get(document, "version");
    if (!json_is_object(document) || json_object_get(document, "schema"))
        return refuse(reader, 0, "this is not a plan; `jitscope explore --plan FILE` writes one");
    if (json_number_value(version) > PLAN_VERSION)
        return refuse(
            reader, 1,
            "this plan is of version %g, from a newer jitscope; this one reads version %d",
            json_number_value(version), PLAN_VERSION);
    if (json_is_number(version) && json_number_value(version) != PLAN_VERSION)
        return refuse(reader, 1, "\"version\" should be %d", PLAN_VERSION);
    return object_check(reader, document, PLAN_MEMBERS);
}

Plan *plan_parse(const char *text, size_t size, const char *name, GError **error)
{
    size_t mark = size >= strlen(UTF8_BOM) && memcmp(text, UTF8_BOM, strlen(UTF8_BOM)) == 0
                      ? strlen(UTF8_BOM)
                      : 0;
    Reader reader = {name, text + mark, size - mark, .error = error};
    if (size > PLAN_MAX_BYTES) {
        refuse(&reader, 0, "a plan may have %d MiB at most", PLAN_MAX_BYTES >> 20);
        return NULL;
    }

    json_error_t syntax;
    g_autoptr(Plan) plan = g_new(Plan, 1);
    plan->present = json_object();
    plan->document = json_loadb(reader.text, reader.size, JSON_REJECT_DUPLICATES, &syntax);
    if (!plan->document) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "%s:%d: a plan is JSON in UTF-8: %s", name,
                  MAX(syntax.line, 1), syntax.text);
        return NULL;
    }
    if (!document_check(&reader, plan->document))
        return NULL;
    g_autofree char *flat = plan_flatten(plan);
    if (strlen(flat) > STEERING_MAX_RULES_TEXT) {
        refuse(&reader, 0, "the plan does not fit in an environment variable; keep fewer entries");
        return NULL;
    }
    return g_steal_pointer(&plan);
}

Plan *plan_load(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    g_autofree char *text = g_malloc(PLAN_MAX_BYTES + 1);
    size_t size = file ? fread(text, 1, PLAN_MAX_BYTES + 1, file) : 0;
    bool failed = !file || ferror(file);
    if (failed)
        error_set_errno(error, "cannot read the plan %s", path);
    if (file)
        fclose(file);
    return failed ? NULL : plan_parse(text, size, path, error);
}
