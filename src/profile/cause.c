/* Walks outwards from the sample. An outer helper's role overrules an inner one's. */
#include "profile/cause.h"

static const Method *level_method(const Profile *profile, const Sample *sample, guint level)
{
    return (level ? profile_frame(profile, sample, level - 1)->code : sample->code)->method;
}

static bool method_is_ordinary(const Method *method)
{
    return method->kind == CODE_MANAGED && method->role == ROLE_NONE;
}

/* A handler's frame is linked to its method's, so the dispatch that runs it is not above it. */
static guint outermost_exception_level(const Profile *profile, const Sample *sample)
{
    guint level = sample_known_frames(sample);
    while (level > 0 && level_method(profile, sample, level)->role != ROLE_EXCEPTION)
        level--;
    return level;
}

static CodeRole role_outwards(CodeRole inner, const Method *method)
{
    if (method->kind == CODE_NATIVE && !method->role)
        return inner == ROLE_NONE || inner == ROLE_ZEROING || inner == ROLE_COPY ? ROLE_NATIVE
                                                                                 : inner;
    if (method->role == ROLE_INTEROP && method->kind == CODE_MANAGED && inner == ROLE_NATIVE)
        return inner;
    /* These only pass the work on: a patchpoint to the JIT, and a stub to the runtime. */
    bool passes_on = method->role == ROLE_RUNTIME || method->role == ROLE_CALL_STUB ||
                     (method->role == ROLE_PROFILING && inner == ROLE_JIT);
    if (passes_on && inner != ROLE_NONE && inner != ROLE_NATIVE && inner != ROLE_ZEROING &&
        inner != ROLE_COPY)
        return inner;
    return method->role ? method->role : inner;
}

SampleCause sample_cause(const Profile *profile, const Sample *sample)
{
    SampleCause cause = {ROLE_NONE};
    guint throws_at = outermost_exception_level(profile, sample);
    for (guint level = 0; level <= sample_known_frames(sample); level++) {
        const Method *method = level_method(profile, sample, level);
        if (level >= throws_at && method_is_ordinary(method)) {
            cause.depth = level ? level - 1 : 0;
            cause.site = level ? profile_frame(profile, sample, cause.depth) : NULL;
            break;
        }
        cause.collecting |= method->kind == CODE_GC;
        cause.role = role_outwards(cause.role, method);
    }
    return cause;
}
