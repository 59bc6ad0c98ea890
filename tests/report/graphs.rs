use crate::support::*;
use hindcause::cadre::Confidence;
use hindcause::data::{CausalGraph, Edge};
use hindcause::report::figures::{of_confidence, of_graph, of_latent_graph};

#[test]
fn arrows_join_their_nodes_in_a_chain_and_in_two_layers() {
    for edges in [[edge(0, 1, 0, 0.5), edge(1, 2, 2, -0.4)], [edge(0, 1, 0, 0.5), edge(0, 2, 2, -0.4)]] {
        let graph = graph(&["rain", "soil", "river"], &edges);
        let figures = of_graph(&graph, None, None);
        assert_eq!(files(&figures), ["graph.svg", "edges.svg"]);
        let drawing = Drawing::of(&figures[0].svg);
        let node = |name: &String| {
            let circle = drawing.marks(name).into_iter().find(|mark| mark.has_tag_name("circle")).unwrap();
            [number(circle, "cx"), number(circle, "cy")]
        };
        for edge in edges {
            let [cause, effect] = [edge.cause, edge.effect].map(|variable| &graph.names[variable]);
            let [start, tip] = drawing.arrows(&format!("{cause} → {effect}"))[0];
            assert_near(start, node(cause), 9.0);
            assert_near(tip, node(effect), 9.0);
        }
        assert!(drawing.says("−0.40 (lag 2)"));
    }
}

#[test]
fn the_heat_map_has_causes_in_rows_and_draws_a_link_both_ways() {
    let graph = graph(&["a", "b", "c"], &[edge(2, 0, 0, -0.7), Edge { oriented: false, ..edge(0, 1, 0, 0.3) }]);
    let figures = of_graph(&graph, None, None);
    let drawing = Drawing::of(&figures[1].svg);
    let column = |name: &str| number(drawing.all("text").filter(|text| text.text() == Some(name)).last().unwrap(), "x");
    assert_near(drawing.label("−0.70"), [column("a"), drawing.label("c")[1]], 0.2);
    assert_eq!(drawing.marks("c → a")[0].attribute("fill"), Some("#2166ac"));
    assert_eq!(drawing.marks("a — b").iter().filter(|mark| mark.has_tag_name("rect")).count(), 2);
}

#[test]
fn a_thousand_variables_show_their_strongest_part_and_an_overview() {
    let names = (0..1000).map(|variable| format!("v{variable}")).collect();
    let edges = (0..999).map(|at| edge(at, at + 1, 0, 0.9 - at.abs_diff(700) as f64 / 1000.0));
    let figures = of_graph(&CausalGraph::new(names, edges.collect()), None, None);
    let [network, matrix] = [0, 1].map(|figure| Drawing::of(&figures[figure].svg));
    assert!(network.says("44 of 1,000 variables, and 43 of 999 edges") && matrix.says("1,000 variables and 999 edges"));
    for drawing in [&network, &matrix] {
        let shown = Vec::from_iter(drawing.texts().into_iter().filter_map(|text| text.strip_prefix('v')?.parse().ok()));
        assert!(shown.contains(&700) && shown.iter().all(|variable| (678..=723).contains(variable)));
    }
}

#[test]
fn graphs_without_edges_between_variables_have_no_empty_figure() {
    assert!(of_graph(&graph(&["a", "b"], &[]), None, None).is_empty() && of_latent_graph(&graph(&[], &[])).is_none());
    let names = (0..100).map(|variable| format!("v{variable}")).collect();
    let figures = of_graph(&CausalGraph::new(names, (0..100).map(|own| edge(own, own, 1, 0.5)).collect()), None, None);
    assert_eq!(files(&figures), ["edges.svg"]);
    assert!(Drawing::of(&figures[0].svg).says("44 of 100 variables"));
    let latent = of_latent_graph(&graph(&["z0"], &[edge(0, 0, 1, 0.9), edge(0, 0, 2, -0.2)])).unwrap();
    assert!(Drawing::of(&latent.svg).says("0.90 lag 1"));
}

#[test]
fn intervals_and_frequencies_are_drawn_to_scale() {
    let fitted = Edge { weight: 50.0, ..edge(0, 1, 0, 0.5) };
    let found = |edge, frequency, interval| Confidence { edge, frequency, interval };
    let confidence = [
        found(fitted, 0.5, [20.0, 60.0]),
        found(edge(1, 2, 0, 0.1), 0.0, [f64::NAN; 2]),
        found(edge(2, 0, 1, 0.3), 0.7, [0.2, 0.4]),
        found(edge(2, 1, 1, 0.3), 0.1, [0.2, 0.4]),
    ];
    let figure = of_confidence(&graph(&["a", "b", "c"], &[fitted, edge(1, 2, 0, 0.1)]), &confidence).unwrap();
    let drawing = Drawing::of(&figure.svg);
    let (marks, y) = (drawing.marks("a → b"), drawing.label("a → b")[1]);
    let [interval, bar] = [1, 3].map(|mark| stretches(marks[mark]).remove(0));
    for (found, tick) in [(interval[0], "0.2"), (interval[1], "0.6"), (bar[1], "50%")] {
        assert_near(found, [drawing.label(tick)[0], y], 0.2);
    }
    assert_eq!(drawing.marks("c → a")[2].attribute("fill"), Some("white"));
    assert!(drawing.says("b → c") && !drawing.says("c → b"));
}
