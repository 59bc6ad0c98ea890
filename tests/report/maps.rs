use crate::support::*;
use hindcause::data::{CausalGraph, Edge, Geography, Grid, Position, Series, Wind};
use hindcause::report::figures::{Loadings, of_drivers, of_graph};

fn regular(lat: [i32; 2], lon: [i32; 2], step: usize) -> (Vec<String>, Geography) {
    let [lat, lon] = [lat, lon].map(|[first, last]| (first..=last).step_by(step).map(f64::from).collect());
    field(Grid::Rectilinear { lat, lon })
}

fn map(names: &[&str], edges: &[Edge]) -> String {
    let graph = graph(names, edges);
    of_graph(&graph, Geography::from_names(&graph.names).as_ref(), None).remove(0).svg
}

/// Where the graticule's own labels put a point.
fn at(drawing: &Drawing, lat: &str, lon: &str) -> Point {
    [drawing.label(lon)[0], drawing.label(lat)[1]]
}

#[test]
fn arrows_run_from_cause_to_effect_across_the_date_line_and_greenwich() {
    let cases = [
        (["lat10_lon170", "lat-10_lon190"], ["170°E", "170°W"]),
        (["lat10_lon170", "lat-10_lon-170"], ["170°E", "170°W"]),
        (["lat10_lon350", "lat-10_lon10"], ["10°W", "10°E"]),
    ];
    for (names, [west, east]) in cases {
        let svg = map(&names, &[edge(1, 0, 0, 0.5)]);
        let drawing = Drawing::of(&svg);
        let [[start, tip]] = drawing.arrows(&format!("{} → {}", names[1], names[0]))[..] else { panic!("{names:?}") };
        assert_near(start, at(&drawing, "10°S", east), 5.5);
        assert_near(tip, at(&drawing, "10°N", west), 5.5);
        assert!(tip[0] < start[0] && tip[1] < start[1] && drawing.says("Natural Earth"));
    }
}

#[test]
fn an_edge_over_the_seam_of_a_world_map_leaves_at_one_side_and_enters_at_the_other() {
    let (names, geography) = regular([-60, 60], [0, 350], 10);
    let equator = 6 * 36;
    let graph = CausalGraph::new(names, vec![edge(equator + 35, equator, 0, 0.5)]);
    let figures = of_graph(&graph, Some(&geography), None);
    let drawing = Drawing::of(&figures[0].svg);
    let (greenwich, y) = (drawing.label("0°")[0], drawing.label("30°N")[1].midpoint(drawing.label("30°S")[1]));
    let degree = (drawing.label("180°")[0] - greenwich) / 180.0;
    let [leaving, entering] = drawing.arrows("lat0_lon350 → lat0_lon0")[..] else { panic!("not drawn twice") };
    for (found, lon) in [(leaving[0], 350.0), (leaving[1], 360.0), (entering[0], -10.0), (entering[1], 0.0)] {
        assert_near(found, [greenwich + degree * lon, y], 2.5);
    }
}

#[test]
fn sign_strength_direction_and_lag_can_be_told_apart() {
    let names = ["lat0_lon0", "lat0_lon5", "lat5_lon0", "lat5_lon5"];
    let link = Edge { oriented: false, ..edge(2, 3, 0, 0.5) };
    let svg = map(
        &names,
        &[edge(0, 1, 0, 0.9), edge(0, 2, 0, -0.2), link, edge(3, 0, 1, 0.3), edge(1, 2, 4, 0.3), edge(1, 3, 7, 0.3)],
    );
    let drawing = Drawing::of(&svg);
    let [strong, weak] = ["lat0_lon0 → lat0_lon5", "lat0_lon0 → lat5_lon0"].map(|words| drawing.marks(words)[0]);
    assert_eq!([strong, weak].map(|shaft| shaft.attribute("stroke").unwrap()), ["#b2182b", "#2166ac"]);
    assert!(number(strong, "stroke-width") > 2.0 * number(weak, "stroke-width"));
    assert_eq!(drawing.marks("lat5_lon0 — lat5_lon5").len(), 1, "a link has no head");
    for words in ["Without lag: 3 edges", "Lag 1: 1 edge", "Lags 4 to 7: 2 edges", "4", "7"] {
        assert!(drawing.texts().contains(&words), "{words}");
    }
}

#[test]
fn a_crowded_map_keeps_its_strongest_edges_and_says_so() {
    let (names, geography) = regular([-87, 87], [0, 354], 6);
    let edges = (0..1700).flat_map(|cell| [1, 60].map(|step| edge(cell, cell + step, 0, (cell + 1) as f64 / 2000.0)));
    let figures = of_graph(&CausalGraph::new(names, edges.collect()), Some(&geography), None);
    let drawing = Drawing::of(&figures[0].svg);
    let weights = drawing.all("title").filter_map(|title| title.text()?.split_once(": ")?.1.parse::<f64>().ok());
    let weights = Vec::from_iter(weights);
    assert!(drawing.says(&format!("the strongest {} of 3,400 edges", weights.len())) && weights.len() > 500);
    assert!(weights.iter().all(|&weight| weight > 0.6) && figures[0].svg.len() < 500_000);
    assert_eq!(files(&figures), ["map.svg"]);
}

#[test]
fn a_variable_without_a_place_keeps_its_edges() {
    let (mut names, mut geography) = regular([0, 30], [0, 40], 5);
    names.extend(["nao".into(), "soi".into()]);
    geography.sites.extend([None, None]);
    let graph = CausalGraph::new(names, vec![edge(63, 20, 1, 0.5), edge(64, 63, 0, 0.4), edge(0, 1, 0, 0.3)]);
    let figures = of_graph(&graph, Some(&geography), None);
    assert_eq!(files(&figures), ["map.svg", "graph.svg"]);
    let [map, rest] = [0, 1].map(|figure| Drawing::of(&figures[figure].svg));
    let dot = map.marks("nao → lat10_lon10, lag 1")[0];
    assert_near([number(dot, "cx"), number(dot, "cy")], at(&map, "10°N", "10°E"), 0.2);
    assert!(map.says("from nao to the field") && map.says("without a place: nao, soi."));
    assert_eq!(["soi → nao", "nao → lat10", "lat0_lon0 →"].map(|words| rest.arrows(words).len()), [1, 1, 0]);
}

#[test]
fn fields_get_panels_of_their_own_but_named_stations_share_one() {
    let names = ["t_lat0_lon0", "t_lat0_lon5", "p_lat0_lon0", "p_lat0_lon5"];
    let svg = map(&names, &[edge(0, 1, 0, 0.5), edge(2, 0, 0, 0.5), edge(1, 3, 0, 0.5)]);
    assert!(["within t", "from p to t", "from t to p"].iter().all(|words| Drawing::of(&svg).says(words)));
    let svg =
        map(&["Oslo_lat60_lon11", "Rome_lat42_lon12", "Riga_lat57_lon24"], &[edge(0, 1, 0, 0.5), edge(2, 0, 0, 0.5)]);
    let drawing = Drawing::of(&svg);
    assert!(drawing.says("Without lag: 2 edges") && drawing.label("Oslo")[1] < drawing.label("Rome")[1]);
}

#[test]
fn both_poles_are_seen_from_above() {
    for (lat, turn) in [([60, 80], -1.0), ([-80, -60], 1.0)] {
        let (names, geography) = regular(lat, [0, 350], 10);
        let graph = CausalGraph::new(names, vec![edge(36, 36 + 9, 0, 0.5)]);
        let figures = of_graph(&graph, Some(&geography), None);
        let drawing = Drawing::of(&figures[0].svg);
        let (pole, [start, tip]) = (at(&drawing, "90°E", "0°"), drawing.arrows("lat")[0]);
        let radius = tip[0] - pole[0];
        assert!(drawing.says("Polar") && radius > 100.0 && drawing.label("90°E")[0] > tip[0]);
        assert_near(tip, [pole[0] + radius, pole[1]], 3.0);
        assert_near(start, [pole[0], pole[1] - turn * radius], 4.0);
    }
}

#[test]
fn the_wind_points_where_it_blows() {
    let graph = graph(&["lat0_lon0", "lat0_lon20", "lat20_lon0"], &[]);
    let wind = Wind(vec![Some([-8.0, 0.0]), Some([0.0, 4.0]), None]);
    let figures = of_graph(&graph, Geography::from_names(&graph.names).as_ref(), Some(&wind));
    let drawing = Drawing::of(&figures[0].svg);
    let group = drawing.all("g").find(|group| group.attribute("class") == Some("wind")).unwrap();
    let ends = Vec::from_iter(group.children().filter(|node| node.is_element()).map(|path| stretches(path)[0][0]));
    let arrows = Vec::from_iter(ends.chunks(2).map(|ends| [0, 1].map(|axis| (ends[1][axis] - ends[0][axis]).round())));
    assert_eq!(arrows, [[-26.0, 0.0], [0.0, -13.0]]);
    assert!(drawing.says("speed of 8") && drawing.says("No edge"));
}

#[test]
fn a_loading_fills_its_own_cell_on_either_kind_of_grid() {
    let rectilinear = Grid::Rectilinear { lat: vec![10.0, 20.0], lon: vec![170.0, -180.0, -170.0] };
    let curvilinear = Grid::Curvilinear { columns: 3, centres: (0..6).map(|cell| rectilinear.centre(cell)).collect() };
    for grid in [rectilinear, curvilinear] {
        let (names, geography) = field(grid);
        let data = Series::new(names, vec![0.0; 12]).unwrap().with_geography(geography).unwrap();
        let drivers = Series::new(vec!["z0".into()], vec![-1.0, 1.0]).unwrap();
        let figures = of_drivers(&drivers, &[Loadings(vec![0.9, 0.9, 0.1, f64::NAN, 0.1, -0.7])], &data);
        let drawing = Drawing::of(&figures[0].svg);
        let cells =
            |colour: &str| stretches(drawing.all("path").find(|path| path.attribute("fill") == Some(colour)).unwrap());
        let (negative, positive) = (cells("#2166ac"), cells("#7f0a23"));
        assert_eq!([negative.len(), positive.len(), cells("#fde3d3").len()], [1, 1, 2]);
        let middle = |cell: &[Point]| [0, 1].map(|axis| cell[0][axis].midpoint(cell[2][axis]));
        assert_near(middle(&negative[0]), at(&drawing, "20°N", "170°W"), 0.3);
        let between = drawing.label("170°E")[0].midpoint(drawing.label("180°")[0]);
        assert_near(middle(&positive[0]), [between, drawing.label("10°N")[1]], 0.3);
    }
}

#[test]
fn coasts_lie_where_they_belong_and_only_those_in_view_are_kept() {
    let svg = map(&["lat60_lon-30", "lat70_lon-10"], &[]);
    let drawing = Drawing::of(&svg);
    let (from, to) = (at(&drawing, "60°N", "30°W"), at(&drawing, "70°N", "15°W"));
    let reykjanes = [from[0] + (to[0] - from[0]) * 7.3 / 15.0, from[1] + (to[1] - from[1]) * 0.382];
    let shore = stretches(drawing.all("path").next().unwrap()).concat();
    assert!(shore.iter().any(|point| (point[0] - reykjanes[0]).hypot(point[1] - reykjanes[1]) < 3.0));
    assert!(svg.len() < 40_000, "{}", svg.len());
}

#[test]
fn any_set_of_places_gives_a_map() {
    let sets: [&[(f64, f64)]; 6] = [
        &[(0.0, 0.0), (0.0, 360.0)],
        &[(90.0, 0.0), (90.0, 90.0)],
        &[(90.0, 0.0), (-90.0, 0.0)],
        &[(90.0, 0.0), (90.0, 120.0), (90.0, 240.0)],
        &[(48.1, 11.5), (48.1001, 11.5001)],
        &[(10.0, -360.0), (f64::NAN, f64::NAN)],
    ];
    for places in sets {
        let geography = Geography::from_positions(places.iter().map(|&(lat, lon)| Some(("", Position { lat, lon }))));
        let graph = graph(&["a", "b", "c"][..places.len()], &[edge(0, 1, 0, 0.5), edge(0, 0, 1, 0.5)]);
        let figures = of_graph(&graph, Some(&geography), Some(&Wind(vec![Some([1.0, 1.0]); places.len()])));
        assert_eq!(files(&figures), ["map.svg", "memory.svg", "graph.svg", "edges.svg"]);
        assert!(!Drawing::of(&figures[0].svg).marks("a → b").is_empty() && Drawing::of(&figures[1].svg).says("Memory"));
    }
}
