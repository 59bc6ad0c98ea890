use crate::support::{axis, fields, graph, rectilinear, table};
use approx::assert_abs_diff_eq;
use hindcause::base::random::Rng;
use hindcause::data::{Geography, Position, Series, Wind};
use hindcause::eval::{WindScore, score_wind};

type Edges<'a> = &'a [(usize, usize, usize, bool)];

fn sea(lat: &[f64], lon: &[f64], land: &[usize]) -> Series {
    fields(&["sst"], &rectilinear(lat, lon), land, 1, |_, _| 0.0)
}

fn steady(series: &Series, flow: [f64; 2]) -> Wind {
    Wind(vec![Some(flow); series.names().len()])
}

fn score(series: &Series, wind: &Wind, edges: Edges) -> WindScore {
    score_wind(&graph(series.names(), edges), series, series.names().iter().map(String::as_str), wind).unwrap()
}

/// The edges of the wind graph, found by scoring each edge alone.
fn wind_graph(series: &Series, wind: &Wind) -> Vec<(usize, usize)> {
    let count = series.names().len();
    let pairs = (0..count * count).map(|at| (at / count, at % count));
    pairs.filter(|&(a, b)| score(series, wind, &[(a, b, 1, true)]).wtpr > 0.0).collect()
}

#[test]
fn the_wind_graph_follows_true_bearings() {
    // At 70° north the cell to the north-east is only 18° from north, and the one to the east is nearer to 60°.
    let sixty = [3f64.sqrt(), 1.0];
    let [tropics, arctic] = [0.0, 70.0].map(|south| sea(&[south, south + 2.0], &[0.0, 2.0], &[]));
    assert_eq!(wind_graph(&tropics, &steady(&tropics, sixty)), [(0, 3)]);
    assert_eq!(wind_graph(&arctic, &steady(&arctic, sixty)), [(0, 1), (2, 3)]);
}

#[test]
fn no_wind_edge_is_bent_round_a_coast_or_starts_in_a_calm() {
    let series = sea(&[0.0, 5.0], &[170.0, 175.0, -180.0, -175.0], &[1]);
    let mut wind = steady(&series, [1.0, 0.3]);
    assert_eq!(wind_graph(&series, &wind), [(1, 2), (3, 4), (4, 5), (5, 6)]);
    (wind.0[1], wind.0[5]) = (Some([0.01, 0.0]), None);
    assert_eq!(wind_graph(&series, &wind), [(3, 4)]);
    let found = score(&series, &wind, &[(5, 6, 0, true)]);
    assert_eq!((found.places, found.places_without_wind, found.edges), (6, 1, 0.0));
    let without_the_fifth = series.names().iter().map(String::as_str).filter(|name| *name != series.names()[4]);
    let refusal = score_wind(&graph(series.names(), &[]), &series, without_the_fifth, &wind).unwrap_err();
    assert!(refusal.to_string().contains("leads from no fitted place"));
}

#[test]
fn a_grid_round_the_earth_has_no_edge_and_stations_have_neighbours() {
    let ring = sea(&[0.0], &axis(0.0, 90.0, 4), &[]);
    assert_eq!(wind_graph(&ring, &steady(&ring, [-1.0, 0.0])), [(0, 3), (1, 0), (2, 1), (3, 2)]);
    let places = [(0.0, 179.0), (0.3, -179.5), (2.0, 179.2)].map(|(lat, lon)| Some(("", Position { lat, lon })));
    let stations = table(&["a", "b", "c"], 1, |_, _| 0.0).with_geography(Geography::from_positions(places)).unwrap();
    assert_eq!(wind_graph(&stations, &steady(&stations, [1.0, 0.0])), [(0, 1)]);
}

#[test]
fn lags_count_once_unoriented_links_half_and_long_edges_against() {
    let series = sea(&[0.0], &axis(0.0, 5.0, 5), &[]);
    let edges = [
        (0, 1, 0, true),
        (0, 1, 1, true),
        (0, 1, 2, true),
        (2, 1, 0, false),
        (3, 2, 1, true),
        (0, 4, 1, true),
        (4, 4, 1, true),
    ];
    let found = score(&series, &steady(&series, [2.0, 0.0]), &edges);
    assert_eq!((found.wind_edges, found.edges, found.long_edges, found.downwind, found.upwind), (4, 4.0, 1.0, 1, 1));
    assert_eq!((found.wtpr, found.wshd, found.wshd_share), (1.5 / 4.0, 5.0, 5.0 / 20.0));
    // Three edges on eight ordered pairs, of which four are right.
    assert_eq!((found.wtpr_chance, found.wshd_chance), (1.5 / 4.0, 5.0));
}

#[test]
fn fields_are_scored_apart() {
    let series = fields(&["a", "b"], &rectilinear(&[0.0], &[0.0, 5.0]), &[], 1, |_, _| 0.0);
    let found = score(&series, &steady(&series, [1.0, 0.0]), &[(0, 1, 1, true), (0, 3, 1, true)]);
    assert_eq!((found.wind_edges, found.edges, found.wtpr, found.wshd_share), (2, 1.0, 0.5, 0.25));
}

/// A sea of 6 by 7 cells under random winds, and its pairs that share a side and a corner.
fn stormy(rng: &mut Rng) -> (Series, Wind, [Vec<(usize, usize)>; 2]) {
    let series = sea(&axis(30.0, 5.0, 6), &axis(0.0, 5.0, 7), &[]);
    let wind = Wind((0..42).map(|_| Some([1.0 + rng.normal(), rng.normal()])).collect());
    let apart = |steps: [usize; 2], (a, b): (usize, usize)| [(a / 7).abs_diff(b / 7), (a % 7).abs_diff(b % 7)] == steps;
    let pairs = || (0..42).flat_map(|b| (0..b).map(move |a| (a, b)));
    let sides = pairs().filter(|&pair| apart([0, 1], pair) || apart([1, 0], pair)).collect();
    (series, wind, [sides, pairs().filter(|&pair| apart([1, 1], pair)).collect()])
}

#[test]
fn joining_every_neighbour_or_only_the_nearest_gains_nothing_on_chance() {
    let (series, wind, [sides, corners]) = stormy(&mut Rng::new(1));
    let both_ways =
        |pairs: &[(usize, usize)]| Vec::from_iter(pairs.iter().flat_map(|&(a, b)| [(a, b, 1, true), (b, a, 1, true)]));
    let zonal_within_reach = Vec::from_iter(sides.iter().copied().filter(|&(a, b)| b == a + 1 && a >= 14));
    let all = both_ways(&[&sides[..], &corners].concat());
    assert_eq!(score(&series, &wind, &all).wtpr, 1.0);
    let unoriented = sides.iter().map(|&(a, b)| (a, b, 0, false)).collect();
    let with_a_long_edge = [both_ways(&sides), vec![(0, 41, 1, true)]].concat();
    for edges in [all, with_a_long_edge, both_ways(&zonal_within_reach), unoriented, Vec::new()] {
        let found = score(&series, &wind, &edges);
        assert_abs_diff_eq!(found.wtpr, found.wtpr_chance, epsilon = 1e-12);
        assert_eq!(found.p_value, 1.0);
    }
}

#[test]
fn random_graphs_score_the_chance_level_and_are_seldom_called_unusual() {
    const DRAWS: usize = 2000;
    let rng = &mut Rng::new(2);
    let (series, wind, pools) = stormy(rng);
    let mut draw = || {
        let mut edges = vec![(0, 41, 1, true)];
        for (pool, count) in pools.iter().zip([30, 12]) {
            for (rank, at) in rng.permutation(pool.len()).into_iter().take(count).enumerate() {
                let (a, b) = if rng.below(2) == 0 { pool[at] } else { (pool[at].1, pool[at].0) };
                edges.push((a, b, 0, rank % 3 != 0));
                edges.extend((rank % 5 == 0).then_some((b, a, 1, true)));
            }
        }
        score(&series, &wind, &edges)
    };
    let scores = Vec::from_iter((0..DRAWS).map(|_| draw()));
    let mean = |value: &dyn Fn(&WindScore) -> f64| scores.iter().map(value).sum::<f64>() / DRAWS as f64;
    assert!(scores.iter().all(|score| score.wtpr_chance == scores[0].wtpr_chance));
    // Three standard errors.
    assert_abs_diff_eq!(mean(&|score| score.wtpr), scores[0].wtpr_chance, epsilon = 0.004);
    assert_abs_diff_eq!(mean(&|score| score.wshd), scores[0].wshd_chance, epsilon = 0.3);
    for own in &scores[..20] {
        assert_abs_diff_eq!(mean(&|other| f64::from(other.wtpr >= own.wtpr)), own.p_value, epsilon = 0.06);
    }
    assert!((0.015..0.065).contains(&mean(&|score| f64::from(score.p_value <= 0.05))));
}
