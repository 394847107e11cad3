/* pfaff steer: the shortest admissible path, as CSV or by its figures. */
#include "exploration.h"
#include "page.h"
#include <stdlib.h>
#include <string.h>

static int write_json(const pfaff_path *path)
{
    size_t columns = pfaff_path_columns(path);
    double *ends = NULL;
    int failure = read_ends(path, &ends);
    if (failure)
        return failure;
    printf("{\"kind\": \"optimal path\", \"length\": ");
    write_json_number(stdout, pfaff_path_length(path));
    printf(", \"miss\": ");
    write_json_number(stdout, pfaff_path_miss(path));
    for (size_t j = 0; j < columns; j++) {
        printf("%s", j ? ", " : ",\n \"final\": {");
        write_json_text(stdout, pfaff_path_name(path, j));
        printf(": ");
        write_json_number(stdout, ends[columns + j]);
    }
    printf("},\n \"description\": ");
    write_json_text(stdout, pfaff_path_description(path));
    close_json();
    free(ends);
    return 0;
}

static int steer(const exploration *e, const arguments *a, const settings *to)
{
    size_t searches;
    pfaff_path *path = NULL;
    int failure = read_count(e, a, OPTION_SEARCHES, 0, &searches);
    if (failure)
        return failure;
    pfaff_geometry_set_searches(e->geometry, searches);
    failure = heed(e, pfaff_geometry_steer(&path, e->geometry, (const char *const *)to->names.at, to->values,
                                           to->names.count, e->s.number[OPTION_EVERY]));
    if (failure)
        return failure;
    failure = write_path(path);
    warn_by_line(pfaff_path_warnings(path));
    if (!failure)
        failure = write_page_of_path(a, e->s.run, path);
    if (a->value[OPTION_JSON] && !failure)
        failure = write_json(path);
    else if (!failure)
        complain(0, "note: %s. Its length is %.9g, and it arrives to within %.1g", pfaff_path_description(path),
                 pfaff_path_length(path), pfaff_path_miss(path));
    pfaff_path_free(path);
    return failure;
}

int steer_command(const arguments *a)
{
    if (!a->value[OPTION_TO])
        return complain(EXIT_BAD_INPUT, "say where to go, as in --to x=1,y=0");
    exploration e = {0};
    settings to = {0};
    int status = read_system(&e.s, a);
    if (status == 0)
        status = read_values(&to, e.s.system, a, OPTION_TO);
    if (status == 0)
        status = open_geometry(&e, a);
    if (status == 0)
        status = steer(&e, a, &to);
    free_settings(&to);
    close_exploration(&e);
    return status;
}
