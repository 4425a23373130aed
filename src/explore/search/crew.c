#include "explore/search/crew.h"

#include "host/error.h"

#include <math.h>

/* Of the samples, for a crew of several. */
static const double MOST_SHARE = 0.6;
/* A turn that is shorter than this is mostly spent on getting ready. */
static const double LEAST_TURN_SECONDS = 1.5;

typedef struct {
    bool refused; /* it cannot be varied */
    double spent; /* seconds, of its crews' turns shared out */
} Member;

struct Crews {
    Trials *trials;
    guint kinds, count;
    Search **searches;
    Member *members;
    guint latest; /* the first study of the crew that ran last */
};

typedef struct {
    guint studies[MOST_TOGETHER];
    guint count;
    double share, spent;
} Crew;

static const WorkloadMethod *method_at(const Crews *crews, guint study)
{
    return g_ptr_array_index(crews->trials->workload->methods, study);
}

/* A method that cannot be varied is no error. `refusal`, which may be NULL, says why. */
static bool member_open(Crews *crews, guint study, GError **refusal, GError **error)
{
    if (crews->searches[study])
        return true;
    g_autoptr(GError) failure = NULL;
    crews->searches[study] = search_open(crews->trials, study, crews->kinds, &failure);
    if (!failure)
        return true;
    crews->members[study].refused = failure->code == JITSCOPE_ERROR_UNAVAILABLE;
    if (crews->members[study].refused && crews->count > 1)
        doubts_add(exploration_study(crews->trials->exploration, study)->method->doubts,
                   DOUBT_NOT_EXPLORED, "%s", failure->message);
    g_propagate_error(crews->members[study].refused ? refusal : error, g_steal_pointer(&failure));
    return crews->members[study].refused;
}

Crews *crews_open(Trials *trials, guint kinds, GError **error)
{
    guint count = trials->exploration->studies->len;
    g_autoptr(Crews) crews = g_new(Crews, 1);
    *crews = (Crews){trials, kinds, count, g_new0(Search *, count), g_new0(Member, count)};
    g_autoptr(GError) first = NULL;
    for (guint i = 0; i < count; i++) {
        if (!member_open(crews, i, first ? NULL : &first, error))
            return NULL;
        crews->latest = i;
        if (crews->searches[i])
            return g_steal_pointer(&crews);
    }
    g_propagate_error(error, g_steal_pointer(&first));
    return NULL;
}

void crews_free(Crews *crews)
{
    if (!crews)
        return;
    for (guint i = 0; i < crews->count; i++)
        search_free(crews->searches[i]);
    g_free(crews->searches);
    g_free(crews->members);
    g_free(crews);
}

static bool member_is_done(const Crews *crews, guint study)
{
    return crews->members[study].refused ||
           (crews->searches[study] && search_is_finished(crews->searches[study]));
}

/* The hottest method that is not yet `taken`, and those that can join it. Empty at the end. */
static Crew crew_form(const Crews *crews, bool *taken)
{
    Crew crew = {0};
    for (guint i = 0; i < crews->count && crew.count < MOST_TOGETHER; i++) {
        const WorkloadMethod *method = method_at(crews, i);
        if (taken[i] ||
            (crew.count > 0 && !(method->joins && crew.share + method->share <= MOST_SHARE)))
            continue;
        taken[i] = true;
        crew.studies[crew.count++] = i;
        crew.share += method->share;
        crew.spent += crews->members[i].spent;
        if (!method->joins)
            break;
    }
    return crew;
}

/* Nearly in proportion, but a small caller may hold the cure for a large callee. */
static double crew_weight(const Crew *crew)
{
    return pow(fmax(crew->share, 0.01), 0.8);
}

/* Its part of the time that is left, so that in the end each has had its due. */
static double crew_due(const Crews *crews, const Crew *crew, const bool *taken, double left)
{
    g_autofree bool *later_taken = g_memdup2(taken, crews->count * sizeof *taken);
    double weights = crew_weight(crew), seconds = left + crew->spent;
    for (Crew later; (later = crew_form(crews, later_taken)).count > 0;) {
        weights += crew_weight(&later);
        seconds += later.spent;
    }
    return fmin(seconds * crew_weight(crew) / weights - crew->spent, left);
}

static bool crew_run(Crews *crews, const Crew *crew, double deadline, bool *taken, GError **error)
{
    Trials *trials = crews->trials;
    double start = trials_now(trials);
    if (crews->latest != crew->studies[0]) { /* the pace of others says little */
        trials->slices = (Pace){0};
        trials->builds = (Pace){trials->builds.first, .count = 1};
    }
    crews->latest = crew->studies[0];
    Search *searches[MOST_TOGETHER];
    guint count = 0;
    for (guint i = 0; i < crew->count && (i == 0 || trials_now(trials) < deadline); i++) {
        guint study = crew->studies[i];
        if (!member_open(crews, study, NULL, error))
            return false;
        if (crews->searches[study] && crew->count > 1 && !method_at(crews, study)->joins)
            taken[study] = false; /* opening showed that it needs a turn of its own */
        else if (crews->searches[study])
            searches[count++] = crews->searches[study];
    }
    if (count > 0 && !search_run_together(searches, count, deadline, error))
        return false;
    for (guint i = 0; i < crew->count; i++)
        crews->members[crew->studies[i]].spent += (trials_now(trials) - start) / crew->count;
    return true;
}

bool crews_search(Crews *crews, double deadline, double enough, GError **error)
{
    g_autofree bool *taken = g_new(bool, crews->count);
    for (guint i = 0; i < crews->count; i++) {
        if (crews->searches[i])
            search_review(crews->searches[i]);
        taken[i] = member_is_done(crews, i);
    }
    bool any = false;
    for (Crew crew; (crew = crew_form(crews, taken)).count > 0;) {
        double now = trials_now(crews->trials), left = deadline - now;
        double due = crew_due(crews, &crew, taken, left);
        if (any && (left < LEAST_TURN_SECONDS / 2 || crews_weight(crews) >= enough))
            break;
        if (crew.spent > 0 && due < LEAST_TURN_SECONDS && due < left)
            continue; /* others have had less */
        double seconds = fmax(due, LEAST_TURN_SECONDS);
        if (left - seconds < LEAST_TURN_SECONDS / 2)
            seconds = left;
        if (!crew_run(crews, &crew, now + seconds, taken, error))
            return false;
        any = true;
    }
    return true;
}

double crews_weight(const Crews *crews)
{
    double weight = 0;
    for (guint i = 0; i < crews->count; i++)
        weight += crews->searches[i] ? search_nominee_weight(crews->searches[i]) : 0;
    return weight;
}

bool crews_are_finished(const Crews *crews)
{
    for (guint i = 0; i < crews->count; i++)
        if (!member_is_done(crews, i))
            return false;
    return true;
}

Search *const *crews_searches(const Crews *crews)
{
    return crews->searches;
}
