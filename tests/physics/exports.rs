use crate::shell::Shell;
use crate::support::{fields, graph, monthly, python, rectilinear, table};
use hindcause::cadre::{Confidence, Hidden};
use hindcause::data::{Calendar, CausalGraph, Geography, Grid, Position, Series, Warning};
use hindcause::report::export::{self, Findings};
use hindcause_report::{Folder, Run};
use serde_json::json;
use std::process::Command;

const AWKWARD: [&str; 9] =
    ["<script>", "=1+1", "a\"b,c", "back\\N\\", "two\nlines\ttab", "bell\u{7}", "bell\u{2407}", "&amp; é", "%node"];

fn staged(
    files: Vec<String>,
    stage: impl FnOnce(&mut Folder) -> hindcause::Result<Vec<Warning>>,
) -> (Shell, Vec<Warning>) {
    let (shell, run) = (Shell::new(), Run { command: "test", settings: json!({}), input: None });
    let mut folder = Folder::claim(shell.0.path(), run, &files, false).unwrap();
    let warnings = stage(&mut folder).unwrap();
    folder.commit(json!({})).unwrap();
    assert!(shell.files(".").keys().all(|name| name == "summary.json" || files.contains(name)));
    (shell, warnings)
}

/// The drivers are the step and its square. The noise terms, in reverse order, are 100 times the step plus the column.
pub fn exported(series: &Series, found: &CausalGraph, drivers: usize, confidence: Option<&[Confidence]>) -> Shell {
    let names = Vec::from_iter(series.names().iter().rev().map(String::as_str));
    let drivers = match drivers {
        0 => Series::without_variables(series.steps()),
        _ => table(&["z0", "z1"], series.steps(), |step, k| (step as f64).powi(k as i32 + 1)),
    };
    let latent_graph = graph(drivers.names(), &[(0, 1, 1, true)][..drivers.names().len() / 2]);
    let sources = table(&names, series.steps(), |step, column| (100 * step + names.len() - 1 - column) as f64);
    let findings = Findings {
        transport: &[],
        series,
        hidden: &Hidden { drivers, sources },
        graph: found,
        latent_graph: &latent_graph,
        confidence,
    };
    let (shell, warnings) = staged(export::cadre_files(), |folder| export::stage_cadre(folder, findings));
    assert_eq!(warnings, []);
    shell
}

fn awkward() -> Shell {
    let series = table(&AWKWARD, 4, |step, column| (step * column) as f64);
    let found =
        graph(series.names(), &[(0, 1, 0, false), (2, 3, 0, true), (2, 3, 2, true), (4, 4, 1, true), (5, 6, 1, true)]);
    let confidence =
        Vec::from_iter(found.edges.iter().map(|&edge| Confidence { edge, frequency: 0.75, interval: [f64::NAN; 2] }));
    exported(&series, &found, 2, Some(&confidence))
}

#[test]
fn names_stay_text_in_dot() {
    let dot = awkward().read("graph.dot");
    for line in [
        r#"  "a\"b,c" [label="a\"b,c"];"#,
        r#"  "two\nlines	tab" [label="two\nlines	tab"];"#,
        r#"  "bell␇'" [label="bell␇'"];"#,
        r#"  "&amp; é" [label="&amp;amp; é"];"#,
        r##"  "<script>" -> "=1+1" [lag=0, oriented=false, coefficient="-0.5", standardised_weight="0.25", frequency="0.75", color="#2166ac", dir=none];"##,
        r##"  "a\"b,c" -> "back\\N\\" [lag=2, oriented=true, coefficient="1.5", standardised_weight="0.25", frequency="0.75", color="#b2182b", style=dashed, label="lag 2"];"##,
    ] {
        assert!(dot.lines().any(|own| own == line), "{line} is not in {dot}");
    }
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_the_names_as_they_are() {
    let shell = awkward();
    let output = Command::new("dot").args(["-Tjson", "graph.dot"]).current_dir(&shell.0).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let drawn = crate::shell::json(&String::from_utf8(output.stdout).unwrap());
    let label = |node: &serde_json::Value| {
        Vec::from_iter(node["_ldraw_"].as_array().unwrap().iter().filter_map(|step| step["text"].as_str())).join("\n")
    };
    let mut printable = AWKWARD;
    printable[5] = "bell\u{2407}'";
    assert_eq!(Vec::from_iter(drawn["objects"].as_array().unwrap().iter().map(label)), printable);
    assert_eq!(drawn["edges"].as_array().unwrap().len(), 5);
}

#[test]
#[ignore = "needs Python in HINDCAUSE_PYTHON"]
fn networkx_pandas_and_xarray_read_awkward_names_and_parallel_edges_in_python() {
    let shell = awkward();
    assert!(shell.read("graph.graphml").contains(r#"<edge source="&#60;script&#62;" target="=1+1">"#));
    let script = "g, d = nx.read_graphml('graph.graphml'), xr.open_dataset('results.nc')\n\
        a = pd.read_csv('adjacency.csv', index_col=[0, 1])\n\
        found = dict(nodes=list(g), both=list(g['a\"b,c']['back\\\\N\\\\'].values()), link=g['<script>']['=1+1'][0]['oriented'], \
        latent=list(nx.read_graphml('latent_graph.graphml').edges), names=d['variable'], causes=d.edge_cause, oriented=d.edge_oriented, \
        frequency=d.edge_frequency[0], rows=list(a.loc[2].index), ones=np.argwhere(a.loc[2].values).tolist())";
    let found = python(shell.0.path(), script);
    let (mut printable, mut in_csv) = (AWKWARD, AWKWARD);
    (printable[5], in_csv[1]) = ("bell\u{2407}'", "'=1+1");
    let edge = |lag: u8| json!({ "lag": lag, "oriented": true, "weight": f64::from(lag) - 0.5, "standardised_weight": 0.25, "frequency": 0.75 });
    let expected = json!({
        "nodes": printable, "both": [edge(0), edge(2)], "link": false, "latent": [["z0", "z1"]], "names": AWKWARD,
        "causes": ([0, 2, 4, 5, 2].map(|at| AWKWARD[at])), "oriented": [false, true, true, true, true], "frequency": 0.75,
        "rows": in_csv, "ones": [[2, 3]],
    });
    assert_eq!(found, expected);
}

#[test]
fn the_matrix_states_its_convention_and_has_a_block_for_each_lag() {
    let found = graph(
        &["a", "=b", "c"].map(String::from),
        &[(0, 1, 0, false), (1, 2, 0, true), (2, 0, 2, true), (2, 2, 2, true)],
    );
    let (shell, _) = staged(export::slcd_files(), |folder| export::stage_slcd(folder, &found));
    let expected = "lag,cause (row) by effect (column); 1 both ways at lag 0 is a link of unknown direction,a,'=b,c\n\
        0,a,0,1,0\n0,'=b,1,0,1\n0,c,0,0,0\n1,a,0,0,0\n1,'=b,0,0,0\n1,c,0,0,0\n2,a,0,0,0\n2,'=b,0,0,0\n2,c,1,0,1\n";
    assert_eq!(shell.read("adjacency.csv"), expected);
}

#[test]
fn a_matrix_of_twenty_thousand_variables_is_left_out_with_a_warning() {
    let found = graph(&Vec::from_iter((0..20_000).map(|at| format!("x{at}"))), &[(19_999, 0, 0, true)]);
    let (shell, warnings) = staged(export::slcd_files(), |folder| export::stage_slcd(folder, &found));
    assert!(warnings[0].code == "export-too-large" && warnings[0].message.contains("400000000 entries"));
    assert_eq!(Vec::from_iter(shell.files(".").into_keys()), ["graph.dot", "graph.graphml", "summary.json"]);
    assert!(shell.read("graph.dot").contains("\"x19999\" -> \"x0\""));
}

#[test]
#[ignore = "needs Python in HINDCAUSE_PYTHON"]
fn results_are_maps_across_the_date_line_in_the_calendar_of_the_data_in_python() {
    let grid = rectilinear(&[0.0, 5.0], &[175.0, -180.0, -175.0]);
    let value = |step: usize, site: hindcause::data::Site| match site.cell {
        Some(0) if step == 1 => f64::NAN,
        Some(2) => 7.0,
        _ => step as f64 * (1.0 - site.position.lat),
    };
    let series = monthly(fields(&["sst"], &grid, &[4], 4, value), Calendar::Day360, 1, 30);
    let shell = exported(&series, &graph(series.names(), &[(0, 1, 1, true)]), 2, None);
    assert!(shell.read("graph.dot").contains(r#"lat=5, lon=185, pos="400.0,200.0""#));
    let script = "d = xr.open_dataset('results.nc')\n\
        found = dict(lon=d.lon, time=str(d.time.values[1]), calendar=d.time.dt.calendar, z=d.drivers.sel(driver='z1'), \
        loading=d.loading.sel(driver='z0').round(9), noise=d.noise[1], units=d.noise.units, attributes=list(d.attrs), \
        edge=[d.edge_cause_lon, d.edge_effect_lon, d.edge_lag, d.edge_weight], latent=d.latent_edge_effect, \
        node=nx.read_graphml('graph.graphml').nodes['lat5_lon-175'])";
    let found = python(shell.0.path(), script);
    let expected = json!({
        "lon": [175.0, 180.0, 185.0], "time": "0001-02-30 00:00:00", "calendar": "360_day", "z": [0.0, 1.0, 4.0, 9.0],
        "loading": [[1.0, 1.0, null], [-1.0, null, -1.0]], "noise": [[100.0, 101.0, 102.0], [103.0, null, 104.0]],
        "units": "K", "attributes": ["Conventions", "source", "title", "edge_convention"],
        "edge": [[175.0], [180.0], [1], [0.5]], "latent": ["z1"], "node": { "lat": 5.0, "lon": 185.0 },
    });
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs Python in HINDCAUSE_PYTHON"]
fn results_take_members_curvilinear_grids_stations_and_nothing_found_in_python() {
    let centres = [(0.0, 0.0), (1.0, 5.0), (5.0, -1.0), (f64::NAN, f64::NAN)].map(|(lat, lon)| Position { lat, lon });
    let grid = Grid::Curvilinear { columns: 2, centres: centres.into() };
    let run = |steps| {
        monthly(fields(&["t/2m", "time"], &grid, &[3], steps, |step, _| step as f64), Calendar::Standard, 2000, 1)
    };
    let stack = |steps| Series::stack(vec![("r1".into(), run(3)), ("r2".into(), run(steps))]).unwrap();
    let places = Geography::from_positions([Some(("", centres[1])), None, Some(("", centres[2]))]);
    let stations = table(&["Oslo", "index", "Rome"], 3, |step, _| step as f64).with_geography(places).unwrap();
    let stations = stations.with_time(["a", "b", "c"].map(String::from).into()).unwrap();
    let script = "d = xr.open_dataset('results.nc')\n\
        found = [{name: ' '.join(d[name].dims) for name in d.variables}, d.coords.get('member', d.coords.get('station'))]";
    for (series, drivers, dimensions, labels) in [
        (
            stack(3),
            2,
            json!({ "drivers": "member time driver", "loading_t_2m": "driver y x", "noise_time": "member time y x", "lat": "y x" }),
            json!(["r1", "r2"]),
        ),
        (
            stack(2),
            0,
            json!({ "drivers": null, "edge_lag": null, "noise_time": "member time y x", "member": "member" }),
            json!(["r1", "r2"]),
        ),
        (
            stations,
            2,
            json!({ "loading": "driver station", "noise_other": "time variable", "lon": "station", "time_label": "time" }),
            json!(["Oslo", "Rome"]),
        ),
    ] {
        let shell = exported(&series, &graph(series.names(), &[]), drivers, None);
        let found = python(shell.0.path(), script);
        dimensions
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, expected)| assert_eq!(&found[0][name], expected, "{found}"));
        assert_eq!(found[1], labels);
    }
}

#[test]
#[ignore = "needs Python in HINDCAUSE_PYTHON"]
fn the_time_of_results_rises_whatever_the_members_have_in_python() {
    let run = |&(year, steps): &(i32, usize)| {
        let series = monthly(table(&["a"], steps, |step, _| step as f64), Calendar::Standard, year, 1);
        (format!("{year}+{steps}"), series)
    };
    let script = "d = xr.open_dataset('results.nc')\n\
        time = d.indexes['time']\n\
        found = [time.is_monotonic_increasing and time.is_unique, 'date' in d.coords, d.drivers.sel(driver='z1')]";
    let apart = [(2001, 1), (2005, 1), (2004, 1), (2003, 1), (2002, 1)];
    for (members, has_date, drivers) in [
        (&[(2000, 2), (2000, 3)][..], false, json!([[0.0, 1.0, null], [4.0, 9.0, 16.0]])),
        (&[(2000, 2), (2001, 1)], false, json!([0.0, 1.0, 4.0])),
        (&apart, true, json!([0.0, 1.0, 4.0, 9.0, 16.0])),
    ] {
        let series = Series::stack(members.iter().map(run).collect()).unwrap();
        let shell = exported(&series, &graph(series.names(), &[]), 2, None);
        assert_eq!(python(shell.0.path(), script), json!([true, has_date, drivers]));
    }
}
