#include "support.h"

#include <dirent.h>
#include <sched.h>

hc_pool *pool;
bool in_valgrind;

void expect(bool holds, const char *claim, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: false: %s\nThe last error was: %s\n", file, line, claim, hc_last_error());
    exit(1);
}

hc_settings *settings_of(const char **words) {
    hc_settings *settings;
    OK(hc_settings_new(*words++, &settings));
    for (; *words; words += 2) OK(hc_settings_set(settings, words[0], words[1]));
    return settings;
}

hc_series *series_of(const hc_settings *settings, const hc_data *data) {
    hc_series *series;
    OK(hc_series_prepare(settings, data, pool, &series));
    return series;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    EXPECT(file && fseek(file, 0, SEEK_END) == 0);
    size_t length = (size_t)ftell(file);
    char *bytes = calloc(length + 1, 1);
    rewind(file);
    EXPECT(fread(bytes, 1, length, file) == length && fclose(file) == 0);
    if (size) *size = length;
    return bytes;
}

bool file_holds(const char *path, const void *bytes, size_t size) {
    size_t own_size;
    char *own = read_file(path, &own_size);
    bool same = own_size == size && !memcmp(own, bytes, size);
    free(own);
    return same;
}

const char *cell(const char *text, size_t row, size_t column) {
    static char found[64];
    for (size_t i = 0; i <= row; i++) text = strchr(text, '\n') + 1;
    for (size_t i = 0; i < column; i++) text = strchr(text, ',') + 1;
    snprintf(found, sizeof found, "%.*s", (int)strcspn(text, ",\n"), text);
    return found;
}

const hc_note *find_note(const hc_notes *notes, hc_note_kind kind, const char *code) {
    const hc_note *note;
    for (size_t i = 0; (note = hc_notes_get(notes, i)); i++) {
        if (note->kind == kind && !strcmp(note->code, code)) break;
    }
    return note;
}

void expect_edges(const hc_graph *graph, const char *path) {
    hc_edge edges[MOST_EDGES];
    size_t count;
    OK(hc_graph_edges(graph, edges, MOST_EDGES, &count));
    char *text = read_file(path, NULL);
    EXPECT(count > 0 && !*cell(text, count, 0));
    for (size_t i = 0; i < count; i++) {
        EXPECT(!strcmp(cell(text, i, 0), hc_graph_name(graph, edges[i].cause)));
        EXPECT(!strcmp(cell(text, i, 1), hc_graph_name(graph, edges[i].effect)));
        EXPECT(strtoul(cell(text, i, 2), NULL, 10) == edges[i].lag);
        EXPECT(strtod(cell(text, i, 3), NULL) == edges[i].weight);
        EXPECT(!strcmp(cell(text, i, 4), edges[i].oriented ? "true" : "false"));
        EXPECT(strtof(cell(text, i, 5), NULL) == (float)edges[i].standardised_weight);
    }
    free(text);
}

static int count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

// Linux still lists a thread for a moment after it has been joined.
static bool threads_come_to(int count) {
    for (int tries = 0; tries < 100000 && count_threads() != count; tries++) sched_yield();
    return count_threads() == count;
}

int main(int argc, char **argv) {
    in_valgrind = argc > 1 && !strcmp(argv[1], "--valgrind");
    EXPECT(!*hc_last_error());
    char *version = read_file("version", NULL), own[64];
    snprintf(own, sizeof own, "hindcause %s\n", hc_version());
    EXPECT(!strcmp(version, own));
    free(version);

    OK(hc_pool_new(2, &pool));
    EXPECT(count_threads() == 3);
    test_series();
    test_settings();
    test_cadre();
    test_stream();
    test_slcd();
    test_forecast();
    test_batch();
    test_threads();
    hc_pool_free(pool);
    // So no call has started rayon's global pool.
    EXPECT(threads_come_to(1));
    return 0;
}
