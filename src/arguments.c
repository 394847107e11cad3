/* From the words of the command line to the arguments. */
#include "command.h"
#include <stdlib.h>
#include <string.h>

static int refuse_option(const command *c, const char *word)
{
    int length = (int)strcspn(word, "=");
    option which = find_option(word);
    suggestion s = misspelt(word, (size_t)length);
    for (option other = 0; which == OPTIONS && other < OPTIONS; other++) {
        if (sense_of(other, c))
            suggest(&s, option_name(other));
    }
    if (s.hint[0])
        return complain(EXIT_BAD_INPUT, "%s has no option '%.*s'%s", c->name, length, word, s.hint);
    char others[256] = "";
    for (const command *other = commands; other->name; other++) {
        size_t used = strlen(others);
        if (sense_of(which, other))
            (void)snprintf(others + used, sizeof others - used, "%s%s", used ? ", " : ", which is for ",
                           other->name);
    }
    return complain(EXIT_BAD_INPUT, "%s has no option '%.*s'%s; see 'pfaff %s --help'", c->name, length, word,
                    others, c->name);
}

static int take_model(arguments *a, const char *word)
{
    if (!(a->command->bit & MODELS))
        return complain(EXIT_BAD_INPUT,
                        "%s takes no model, and '%s' is no option; a value with spaces needs quotes",
                        a->command->name, word);
    if (a->model)
        return complain(EXIT_BAD_INPUT, "'%s' would be a second model; a value with spaces needs quotes", word);
    a->model = word;
    return 0;
}

/* It moves on past the next word if that is its value. */
static int take_option(arguments *a, char **words, int count, int *at)
{
    const char *word = words[*at], *value = strchr(word, '=');
    option which = find_option(word);
    if (!sense_of(which, a->command))
        return refuse_option(a->command, word);
    if (kind_of(which) == SWITCH && value)
        return complain(EXIT_BAD_INPUT, "%s takes no value", option_name(which));
    if (kind_of(which) == SWITCH)
        value = "";
    else if (value)
        value++;
    else if (*at + 1 < count &&
             (words[*at + 1][0] != '-' || words[*at + 1][1] != '-' || find_option(words[*at + 1]) == OPTIONS))
        value = words[++*at];
    else
        return complain(EXIT_BAD_INPUT, "%s needs a value: %s", option_name(which),
                        sense_of(which, a->command)->value);
    if (kind_of(which) >= FILE_READ && a->value[which])
        return complain(EXIT_BAD_INPUT, "%s takes one file, and is given twice", option_name(which));
    a->value[which] = value;
    a->given[a->given_count++] = (given_option){which, value};
    return 0;
}

int read_arguments(arguments *a, int count, char **words)
{
    a->given = calloc((size_t)count + 1, sizeof *a->given);
    int refusal = a->given ? 0 : complain(EXIT_RUN_FAILED, "out of memory");
    bool has_options = true;
    for (int i = 0; i < count && a->given && !refusal; i++) {
        size_t dash = dash_at(words[i]);
        if (has_options && strcmp(words[i], "--") == 0)
            has_options = false;
        else if (has_options && dash && words[i][dash])
            refusal = take_option(a, words, count, &i);
        else
            refusal = take_model(a, words[i]);
    }
    if (refusal || a->value[OPTION_HELP])
        return refusal;
    if (a->value[OPTION_HIDE_MODEL] && !a->value[OPTION_HTML])
        return complain(EXIT_BAD_INPUT, "--hide-model needs --html");
    return a->model || !(a->command->bit & MODELS)
               ? 0
               : complain(EXIT_BAD_INPUT, "name a model file; see 'pfaff %s --help'", a->command->name);
}

int choose(const arguments *a, option which, int fallback)
{
    if (!a->value[which])
        return fallback;
    suggestion s = misspelt(a->value[which], strlen(a->value[which]));
    char choices[128], listed[160] = "", *rest = NULL;
    (void)snprintf(choices, sizeof choices, "%s", sense_of(which, a->command)->value);
    int place = 0;
    for (char *choice = strtok_r(choices, "|", &rest); choice; choice = strtok_r(NULL, "|", &rest), place++) {
        if (strcmp(a->value[which], choice) == 0)
            return place;
        suggest(&s, choice);
        (void)snprintf(listed + strlen(listed), sizeof listed - strlen(listed), "%s%s", place ? ", " : "",
                       choice);
    }
    return complain(-1, "%s cannot be '%s'; choose from %s%s", option_name(which), a->value[which], listed,
                    s.hint);
}
