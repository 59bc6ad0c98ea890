#include "support.h"

static void solves_a_covariance(const hc_settings *settings) {
    float covariance[] = {1, 0, 2, 0, 4, 4, 2, 4, 8};
    const char *names[] = {"a", "b", "2a + b"};
    hc_slcd *solution;
    OK(hc_slcd_fit_covariance(settings, IN(f32, covariance, 3, 3), names, 1000, pool, &solution));
    EXPECT(hc_slcd_verdict(solution) == HC_VERDICT_EXACT && find_note(hc_slcd_notes(solution), HC_VERDICT, "exact"));
    size_t roots[2], count;
    FAILS(hc_slcd_roots(solution, roots, 1, &count), SIZE, "2 are needed");
    OK(hc_slcd_roots(solution, roots, 2, &count));
    EXPECT(count == 2 && roots[0] == 0 && roots[1] == 1);
    hc_edge edges[2];
    OK(hc_graph_edges(hc_slcd_graph(solution), edges, 2, &count));
    EXPECT(count == 2 && edges[0].cause == 0 &&
           !strcmp(hc_graph_name(hc_slcd_graph(solution), edges[0].effect), names[2]));
    NEAR(edges[0].weight, 2, 1e-12);
    NEAR(edges[1].weight, 1, 1e-12);
    hc_slcd_free(solution);

    FAILS(hc_slcd_fit_covariance(settings, IN(f32, covariance, 1, 9), NULL, 1000, pool, &solution), SIZE, "square");
    covariance[1] = NAN;
    FAILS(hc_slcd_fit_covariance(settings, IN(f32, covariance, 3, 3), NULL, 1000, pool, &solution), INPUT, "\"x1\"");
    FAILS(hc_slcd_fit_covariance(NULL, IN(f32, covariance, 3, 3), NULL, 1000, pool, &solution), NULL, "settings");
}

static void solves_as_the_command_line_does(const hc_settings *settings, const hc_data *data) {
    hc_slcd *solution;
    OK(hc_slcd_fit(settings, data, pool, &solution));
    EXPECT(hc_slcd_verdict(solution) == HC_VERDICT_EXACT);
    if (!in_valgrind) expect_edges(hc_slcd_graph(solution), "slcd/edges.csv");
    hc_slcd_free(solution);
}

void test_slcd(void) {
    hc_settings *settings = SETTINGS("slcd", "seed", "7");
    solves_a_covariance(settings);
    solves_as_the_command_line_does(settings, FILE_AT("table/data.csv"));

    double values[ROWS * 5];
    const char *names[] = {"x1", "x2", "x3", "x4", "x5"};
    hc_series *table = series_of(NULL, FILE_AT("table/data.csv"));
    OK(hc_series_values(table, OUT(f64, values, ROWS, 5)));
    solves_as_the_command_line_does(settings, &(hc_data){.values = *IN(f64, values, ROWS, 5), .names = names});
    hc_series_free(table);

    OK(hc_settings_set(settings, "drop", "x0"));
    FAILS(hc_slcd_fit_covariance(settings, IN(f64, values, 1, 1), NULL, 9, pool, &(hc_slcd *){NULL}), INPUT,
          "input options");
    hc_settings_free(settings);
}
