/* pfaff --complete, which the scripts in completion/ call. The first line says what comes next: `models`,
 * `files`, or `words`. In the last case those follow, a line to each, with a tab before any description. */
#include "command.h"
#include <string.h>

/* The value that is typed begins after `skipped` bytes, as in --method=r. */
static void offer(const char *typed, size_t skipped, const char *word, size_t length, const char *after,
                  const char *help)
{
    size_t begun = strlen(typed + skipped);
    if (begun <= length && strncmp(typed + skipped, word, begun) == 0)
        printf("%.*s%.*s%s%s%s\n", (int)skipped, typed, (int)length, word, after, *help ? "\t" : "", help);
}

static void offer_word(const char *typed, const char *word, const char *help)
{
    offer(typed, 0, word, strlen(word), "", help);
}

static void offer_commands(const char *typed)
{
    printf("words\n");
    for (const command *c = commands; c->name; c++)
        offer_word(typed, c->name, c->purpose);
    if (typed[0] == '-') {
        offer_word(typed, "--help", "list the commands");
        offer_word(typed, "--version", "give the release");
    }
}

static void offer_values(const sense *s, const char *typed, size_t skipped)
{
    printf("%s\n", kind_of(s->which) >= FILE_READ ? "files" : "words");
    for (const char *choice = s->value; kind_of(s->which) == CHOICE && *choice; choice += *choice == '|') {
        size_t length = strcspn(choice, "|");
        offer(typed, skipped, choice, length, "", "");
        choice += length;
    }
    for (pfaff_limit limit = 0; s->which == OPTION_LIMIT && pfaff_limit_name(limit); limit++)
        offer(typed, skipped, pfaff_limit_name(limit), strlen(pfaff_limit_name(limit)), "=", "");
}

static void offer_options(const command *c, const char *typed)
{
    printf("words\n");
    for (const sense *s = senses; c && s->help; s++) {
        if (s->commands & c->bit)
            offer_word(typed, option_name(s->which), s->help);
    }
}

/* The option whose value the next word is, if any. */
static const sense *awaiting(const command *c, const char *word)
{
    const sense *s = sense_of(find_option(word), c);
    return s && kind_of(s->which) != SWITCH && !strchr(word, '=') ? s : NULL;
}

void write_completions(int count, char **words)
{
    const char *typed = count ? words[count - 1] : "", *equals = strchr(typed, '=');
    const command *c = count > 1 ? find_command(words[0]) : NULL;
    const sense *s = NULL;
    bool needs_model = c && (c->bit & MODELS);
    for (int i = 1; c && i < count - 1; i++) {
        needs_model &= s || (words[i][0] == '-' && words[i][1]);
        s = s ? NULL : awaiting(c, words[i]);
    }
    if (count <= 1 || (count == 2 && strcmp(words[0], "help") == 0))
        offer_commands(typed);
    else if (s)
        offer_values(s, typed, 0);
    else if (c && equals && (s = sense_of(find_option(typed), c)) != NULL)
        offer_values(s, typed, (size_t)(equals + 1 - typed));
    else if (needs_model && typed[0] != '-')
        printf("models\n");
    else
        offer_options(c, typed);
}
