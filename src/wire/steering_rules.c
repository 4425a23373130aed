/* The text of steering rules. It is copied once and cut up in place. */
#include "wire/steering.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FNV_PRIME 0x01000193u
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.+-_"

static const char HEX_DIGITS[] = "0123456789abcdef";

enum {
    WORD_DIGITS = 8,
    MAX_NUMBER_DIGITS = 9
};

uint32_t steering_hash(uint32_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    return hash;
}

size_t steering_number(const char *text, unsigned base, uint32_t *value)
{
    size_t count = 0;
    *value = 0;
    for (const char *digit; (digit = memchr(HEX_DIGITS, tolower((uint8_t)text[count]), base));
         count++)
        *value = *value * base + (uint32_t)(digit - HEX_DIGITS);
    return count;
}

static uint32_t hex_value(const char *text)
{
    uint32_t value;
    steering_number(text, 16, &value);
    return value;
}

void steering_plain_name(const char *name, char plain[STEERING_NAME_SIZE])
{
    size_t length = strlen(name);
    if (length >= STEERING_NAME_SIZE)
        name += length - (STEERING_NAME_SIZE - 1);
    for (; *name; name++)
        *plain++ = strchr(PLAIN_CHARACTERS, *name) ? *name : '_';
    *plain = '\0';
}

bool steering_same_name(const char *a, const char *b)
{
    size_t length = strcspn(a, "@");
    return length == strcspn(b, "@") && strncmp(a, b, length) == 0;
}

static size_t stem_length(const char *file)
{
    const char *dot = strrchr(file, '.');
    bool ending = dot && (strcasecmp(dot, ".dll") == 0 || strcasecmp(dot, ".exe") == 0);
    return ending ? (size_t)(dot - file) : strlen(file);
}

bool steering_same_assembly(const char *a, const char *b)
{
    return stem_length(a) == stem_length(b) && strncasecmp(a, b, stem_length(a)) == 0;
}

static bool is_made_of(const char *text, const char *characters)
{
    return text && *text && !text[strspn(text, characters)];
}

static bool is_hex(const char *text, size_t digits)
{
    return is_made_of(text, HEX_DIGITS) && strlen(text) == digits;
}

static bool is_key(const char *text)
{
    size_t name = text ? strspn(text, PLAIN_CHARACTERS) : 0;
    return name > 0 && name < STEERING_NAME_SIZE && text[name] == '@' &&
           is_hex(text + name + 1, WORD_DIGITS);
}

static bool skip_prefix(char **text, const char *prefix)
{
    if (strncmp(*text, prefix, strlen(prefix)) != 0)
        return false;
    *text += strlen(prefix);
    return true;
}

static size_t count_of(const char *text, const char *separators)
{
    size_t count = 0;
    for (; *text; text++)
        count += strchr(separators, *text) != NULL;
    return count;
}

static bool selector_parse(Rule *rule, char *text)
{
    if (skip_prefix(&text, "plan=")) {
        rule->from_plan = true;
        rule->file = strsep(&text, ":");
        rule->key = strsep(&text, ":");
        rule->runtime = strsep(&text, ":");
        rule->build_id = text;
        return is_made_of(rule->file, PLAIN_CHARACTERS) && is_key(rule->key) &&
               is_made_of(rule->runtime, PLAIN_CHARACTERS) &&
               is_made_of(rule->build_id, PLAIN_CHARACTERS);
    }
    if (!skip_prefix(&text, "method="))
        return false;
    const char *mvid = strsep(&text, ".");
    if (!is_hex(mvid, 2 * MVID_SIZE) || !is_hex(text, WORD_DIGITS))
        return false;
    for (size_t i = 0; i < MVID_SIZE; i++)
        rule->mvid[i] = (uint8_t)hex_value((char[]){mvid[2 * i], mvid[2 * i + 1], 0});
    rule->token = hex_value(text);
    return true;
}

#define KIND_SYNTAX(constant, name, subject, value) {#name, subject, value},
static const struct {
    const char *name;
    Form subject, value;
} KINDS[] = {DECISION_KINDS(KIND_SYNTAX)};

const char *decision_kind_name(DecisionKind kind)
{
    return KINDS[kind].name;
}

DecisionKind decision_kind_of(const char *change)
{
    size_t length = strcspn(change, ":");
    DecisionKind kind = 0;
    while (kind < DECISION_KIND_COUNT && (!change[length] || strlen(KINDS[kind].name) != length ||
                                          strncmp(change, KINDS[kind].name, length) != 0))
        kind++;
    return kind;
}

static bool is_list_of_ids(const char *text)
{
    for (unsigned count = 0; count < STEERING_MAX_GUARDS; count++, text += WORD_DIGITS + 1)
        if (strspn(text, HEX_DIGITS) != WORD_DIGITS || text[WORD_DIGITS] != '.')
            return is_hex(text, WORD_DIGITS);
    return false;
}

static bool has_form(const char *text, Form form)
{
    switch (form) {
    case FORM_ID:
        return is_hex(text, WORD_DIGITS);
    case FORM_ID_OR_ALL:
        return is_hex(text, WORD_DIGITS) || strcmp(text, "all") == 0;
    case FORM_IDS_OR_NO:
        return is_list_of_ids(text) || strcmp(text, "no") == 0;
    case FORM_WHEN:
        return strcmp(text, "when") == 0;
    case FORM_ROUNDS:
        return strcmp(text, "rounds") == 0;
    case FORM_MOMENT:
        return strcmp(text, "first") == 0 || strcmp(text, "later") == 0 ||
               strcmp(text, "profiled") == 0;
    case FORM_METHOD:
        return is_key(text);
    case FORM_NAME:
        return is_made_of(text, PLAIN_CHARACTERS);
    case FORM_NUMBER:
        return strcmp(text, "all") == 0 ||
               (is_made_of(text, "0123456789") && strlen(text) <= MAX_NUMBER_DIGITS);
    default:
        return strcmp(text, "yes") == 0 || (form == FORM_YES_OR_NO && strcmp(text, "no") == 0);
    }
}

static bool rule_add(Rule *rule, Change change)
{
    change.id = hex_value(change.subject);
    rule->changes[rule->change_count++] = change;
    return has_form(change.subject, KINDS[change.kind].subject) &&
           has_form(change.value, KINDS[change.kind].value);
}

static bool change_parse(Rule *rule, char *text)
{
    if (skip_prefix(&text, STEERING_HOLD)) {
        while (text)
            if (!rule_add(rule, (Change){DECISION_CSE, strsep(&text, STEERING_HOLD_SEPARATOR), "no",
                                         .held = true}))
                return false;
        return true;
    }
    DecisionKind kind = decision_kind_of(text);
    strsep(&text, ":");
    const char *subject = strsep(&text, "=");
    return kind < DECISION_KIND_COUNT && text && rule_add(rule, (Change){kind, subject, text});
}

bool rule_has(const Rule *rule, DecisionKind kind)
{
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == kind)
            return true;
    return false;
}

static const char *rule_parse(Rule *rule, char *text)
{
    if (!selector_parse(rule, strsep(&text, ",")))
        return "a method is not named properly";
    if (text && count_of(text, ",") > STEERING_MAX_CHANGES)
        return "a method has too many changes";
    rule->variant = strdup(text ? text : "");
    rule->changes =
        calloc(text ? count_of(text, "," STEERING_HOLD_SEPARATOR) + 1 : 1, sizeof(Change));
    if (!rule->variant || !rule->changes)
        return "memory ran out";
    while (text)
        if (!change_parse(rule, strsep(&text, ",")))
            return "a change is not one that this version knows";
    return NULL;
}

static const char *rule_set_fill(RuleSet *set, const char *source, size_t size)
{
    if (size > STEERING_MAX_RULES_TEXT)
        return "it is too long";
    char *text = set->strings = strndup(source, size);
    if (!text)
        return "memory ran out";
    size_t count = count_of(text, "/");
    if (strcmp(strsep(&text, "/"), STEERING_VERSION) != 0)
        return "it comes from another version of jitscope";
    if (count > STEERING_MAX_RULES)
        return "it has too many methods";
    if (!(set->rules = calloc(count + 1, sizeof(Rule))))
        return "memory ran out";
    const char *problem = NULL;
    while (text && !problem)
        problem = rule_parse(&set->rules[set->count++], strsep(&text, "/"));
    return problem;
}

const char *rule_set_parse(RuleSet *set, const char *text, size_t size)
{
    *set = (RuleSet){0};
    const char *problem = rule_set_fill(set, text, size);
    if (problem)
        rule_set_clear(set);
    return problem;
}

void rule_set_clear(RuleSet *set)
{
    for (size_t i = 0; i < set->count; i++) {
        free(set->rules[i].variant);
        free(set->rules[i].changes);
    }
    free(set->rules);
    free(set->strings);
    *set = (RuleSet){0};
}
