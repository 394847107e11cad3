/* Tables of small models, each after one prelude. */
#ifndef PFAFF_TESTS_LANG_CASES_H
#define PFAFF_TESTS_LANG_CASES_H

#include "support.h"

/* A case is the text, then two pieces of the message that it must get. */
static inline void assert_refused(const char *prelude, const char *const cases[][3], size_t count)
{
    pfaff_context *context;
    assert_ok(pfaff_context_create(&context));
    for (size_t i = 0; i < count; i++) {
        model_text model = {""};
        append(&model, "%s%s\n", prelude, cases[i][0]);
        pfaff_system *system;
        if (pfaff_system_parse(&system, model.text, context) != PFAFF_E_MODEL)
            fail_msg("no error in the model for: %s", cases[i][0]);
        assert_contains(pfaff_context_message(context), cases[i][1]);
        assert_contains(pfaff_context_message(context), cases[i][2]);
    }
    pfaff_context_free(context);
}

typedef struct {
    const char *statements, *formula;
    double value;
} reading;

static inline void assert_readings(const char *prelude, const reading *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        model_text model = {""};
        append(&model, "%s%s\noutput result = %s", prelude, cases[i].statements, cases[i].formula);
        pfaff_integrator *run = run_of(model.text);
        if (!(fabs(get(run, "result") - cases[i].value) < 1e-13))
            fail_msg("%s is %.17g, not %.17g", cases[i].formula, get(run, "result"), cases[i].value);
        pfaff_integrator_free(run);
    }
}

#endif
