/* Decisions and variants: the seam that hides the kinds of JIT choice from everything above.
 *
 * A Decision is one change that a compilation has on offer: refuse this CSE, force that one,
 * refuse an inline, give a setting a value. Its fingerprint, SUBJECT=VALUE, does not depend on the
 * JIT's numbering, so it names the same change in another process:
 *
 *     cse:5c1e77aa=no    inline:Peaks.Larger@90b1c3d2=no    knob:JitAlignLoops=0
 *
 * A Variant is a set of changes, at most one for each subject. The empty one is the default. */
#pragma once

#include "decision/remedy.h"
#include "wire/cursor.h"
#include "wire/kinds.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A change at an earlier stage alters what the later stages offer. */
typedef enum {
    STAGE_SHAPE, /* inlines and settings */
    STAGE_CSE,
} DecisionStage;

typedef struct Offering Offering; /* see decision/steering.h */

/* A word of --vary. Its bit is part of a stored exploration's key, so it never changes. */
typedef struct {
    const char *word;
    guint bit;
} VaryWord;

/* What the command knows of one row of wire/kinds.h. */
typedef struct {
    const char *plural; /* "CSEs" */
    DecisionStage stage;
    VaryWord refusing, adding; /* for what the JIT does by default, and what it does not */
    /* Adds the decisions that the agent's records of one compilation have on offer. */
    void (*offer)(const Offering *offering, Cursor seen);
    /* Whether SUBJECT=VALUE is known not to miscompile. NULL if all of the kind are. */
    bool (*is_safe)(const char *subject, const char *value);
} Kind;

const Kind *decision_kind(DecisionKind kind);

/* Only a safe change can win, or be applied by a plan. */
bool change_is_safe(const char *fingerprint);

typedef enum {
    TRUST_SAFE,
    TRUST_EXPERIMENTAL, /* unsafe, and asked for as such */
    TRUST_WITHDRAWN,    /* unsafe, and stored by a search that took it for safe */
} Trust;

typedef struct {
    const char *name; /* interned: "use_weight" */
    double value;
} DecisionFeature;

typedef struct {
    DecisionKind kind;
    DecisionStage stage;
    Trust trust;
    char *fingerprint;
    char *label; /* the change, readable: "refuse to inline Peaks.Larger" */
    /* Whether the JIT, left alone, does the thing: true for an inline or a CSE to refuse, false for
     * a CSE to force and for a setting. */
    bool by_default;
    int mask_bit;     /* among the CSEs performed by default, in the JIT's order; otherwise -1 */
    double impact;    /* from 0 to 1: a guess at how likely the change is to matter, for ordering */
    GArray *features; /* DecisionFeature */
    int32_t il_offset; /* in the steered method, or -1 */
    char *file;        /* NULL if unknown */
    uint32_t line;     /* 0 if unknown */
    char *source;      /* that line's text, or NULL */
    char *hint;        /* a change of source or settings that would come near it, or NULL */
    Remedy *remedy;    /* such a change that can be made as a patch, or NULL */
    /* For a CSE, the candidates that the default leaves undone. Changing one CSE can tempt the JIT
     * into these, so a variant that takes this decision holds them back. May be NULL. */
    char *held;
} Decision;

/* The fingerprint gives the kind, which must be known, and by_default if it ends in "=no".
 * The label of an unsafe change gets "experimental: " before it. */
Decision *decision_new(const char *fingerprint, const char *label);
Decision *decision_copy(const Decision *decision);
void decision_free(Decision *decision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decision, decision_free)

/* An empty array that owns the decisions put into it. */
GPtrArray *decision_list_new(void);
/* The member with this fingerprint, or NULL. */
Decision *decision_list_find(const GPtrArray *decisions, const char *fingerprint);

/* The share of the findings that point at it. Only such a decision has this feature. */
#define FEATURE_FINDING "finding_share"

void decision_add_feature(Decision *decision, const char *name, double value);
/* NAN if it has no such feature. */
double decision_feature(const Decision *decision, const char *name);
/* Whether no variant can hold both, as with two values of one setting. */
bool decision_excludes(const Decision *a, const Decision *b);

/* Every field, so that a stored decision comes back whole. NULL for a document of another shape. */
json_t *decision_to_json(const Decision *decision);
Decision *decision_from_json(const json_t *json);

typedef struct Variant Variant;

Variant *variant_new(void);
Variant *variant_copy(const Variant *variant);
void variant_free(Variant *variant);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variant, variant_free)

/* Each replaces any earlier change to the same subject. */
void variant_add(Variant *variant, const Decision *decision);
void variant_merge(Variant *variant, const Variant *other);

/* The number of changes, and their fingerprints in canonical order. */
guint variant_size(const Variant *variant);
const char *variant_change(const Variant *variant, guint index);

/* The canonical form, equal for equal variants and "" for the default. It has no spaces or quotes.
 * The variant owns it until its next change. */
const char *variant_text(const Variant *variant);
Variant *variant_parse(const char *text, GError **error);
