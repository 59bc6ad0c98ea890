use crate::support::Drawing;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::{Cadre, Fit, Model};
use hindcause::data::table::{Source, read_series};
use hindcause::data::{Calendar, Date, Dates, Geography, Moments, Position, Series, Warning};
use hindcause::report::About;
use hindcause::slcd::Slcd;
use hindcause_report::{Folder, Run, cadre, slcd};
use serde_json::json;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

const ODD: [&str; 4] = ["<script>", "=1+1", "a\"b,c", "&amp;\u{0}\u{1b}\u{202e}]]>"];

type Files = BTreeMap<String, String>;

fn claim(folder: &Path, settings: impl serde::Serialize, files: &[String]) -> Folder {
    Folder::claim(folder, Run { command: "test", settings: json!({ "model": settings }), input: None }, files, true)
        .unwrap()
}

/// The page and the figures, after checking that they need nothing else and were all announced.
fn read(folder: &Path, announced: &[String]) -> Files {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names = names.filter(|name| name.ends_with(".svg") || name.ends_with(".html"));
    let files = Files::from_iter(names.map(|name| (name.clone(), fs::read_to_string(folder.join(name)).unwrap())));
    let (page, mut ids) = (&files["report.html"], HashSet::new());
    assert!(page.split(" id=\"").skip(1).all(|rest| ids.insert(rest.split('"').next())), "an id repeats");
    assert!(["<script", " src=", "href=\"http", "@import", "url(http"].iter().all(|request| !page.contains(request)));
    for (name, svg) in files.iter().filter(|(name, _)| name.ends_with(".svg")) {
        assert!(
            announced.contains(name) && page.contains(svg) && Drawing::of(svg).all("script").count() == 0,
            "{name}"
        );
    }
    files
}

fn report(folder: &Path, settings: &Cadre, series: &Series, fit: &Fit, about: &About) -> Files {
    let mut claimed = claim(folder, settings, &cadre::fit_files(true));
    let details = cadre::stage_fit(&mut claimed, series, fit, &fit.warnings, Some(about)).unwrap();
    claimed.commit(details).unwrap();
    read(folder, &cadre::fit_files(true))
}

/// The last two columns follow the first two by `coupling`, with this much noise of their own.
fn table(coupling: f64, noise: f64) -> Series {
    let rng = &mut Rng::new(1);
    let row = |_| {
        let [a, b, c, d] = [(); 4].map(|()| rng.normal());
        [a, b, coupling * (a + b) + noise * c, coupling * (a - 3.0 * b) + noise * d]
    };
    Series::new(ODD.map(str::to_owned).into(), (0..300).flat_map(row).collect()).unwrap()
}

#[test]
fn users_text_stays_text_in_the_page_and_in_every_figure() {
    let stations = [0.0, 1.0, 2.0, 4.0].map(|at| Some(("<u>", Position { lat: 10.0 * at, lon: at * at })));
    let series = table(1.0, 1.0).with_geography(Geography::from_positions(stations)).unwrap();
    let settings = Cadre { independent_rows: true, bootstrap: 3, ..Cadre::default() };
    let mut fit = settings.fit(&series, Progress::SILENT).unwrap();
    fit.warnings.push(Warning { code: "odd", message: "<u>warning".into() });
    let about = About {
        title: "</title><u>title".into(),
        preparation: vec!["<u>step".into()],
        scores: vec!["<u>score".into()],
        wind: None,
    };
    let files = report(tempfile::tempdir().unwrap().path(), &settings, &series, &fit, &about);
    for name in ["map.svg", "graph.svg", "edges.svg", "bootstrap.svg"] {
        assert!(
            ["<script>", "=1+1", "a\"b,c", "&amp;   ]]>"].iter().all(|odd| Drawing::of(&files[name]).says(odd)),
            "{name}"
        );
    }
    let page = &files["report.html"];
    assert!(!page.contains("<u>") && !page.contains(['\u{0}', '\u{1b}', '\u{202e}']));
    let order = [
        "&lt;u&gt;title",
        "300 independent rows",
        "<svg",
        "&lt;u&gt;score",
        "&lt;u&gt;warning",
        "&lt;u&gt;step",
        "Bootstrap: 3 replicates",
        "a&quot;b,c</td>",
    ];
    let places = order.map(|words| page.find(words).expect(words));
    assert!(places.is_sorted(), "{places:?}");
}

#[test]
fn a_later_run_without_drivers_or_edges_says_so_and_leaves_no_stale_figure() {
    let (folder, fixture) = (tempfile::tempdir().unwrap(), Path::new("tests/fixtures/format-3-drivers"));
    let settings = Cadre { latents: Some(0), lags: Some(0), ..Cadre::default() };
    let noise = table(0.0, 1.0);
    let empty = settings.fit(&noise, Progress::SILENT).unwrap();

    let model = Model::from_bytes(&fs::read(fixture.join("model.safetensors")).unwrap()).unwrap();
    let series = read_series(Source::Path(&fixture.join("data.csv")), &Default::default()).unwrap().data;
    let steps = (0..60).map(|month| Date::new(1990 + month / 12, (month % 12) as u8 + 1, 15)).collect();
    let series = series.with_dates(Dates { calendar: Calendar::Standard, steps }).unwrap();
    let fit = Fit { hidden: model.apply(&series).unwrap(), model, ..empty.clone() };
    let files = report(folder.path(), &settings, &series, &fit, &About::default());
    assert!(["driver_z0.svg", "edges_over_time.svg"].iter().all(|name| Drawing::of(&files[*name]).says("1992")));
    assert!(files["report.html"].contains("6 variables over 60 steps of 1 month, from 1990-01-15 to 1994-12-15."));

    let files = report(folder.path(), &settings, &noise, &empty, &About::default());
    assert_eq!(Vec::from_iter(files.keys()), ["report.html", "training.svg"]);
    assert!(
        ["no hidden drivers", "No edge between variables"].iter().all(|words| files["report.html"].contains(words))
    );
}

#[test]
fn an_slcd_page_has_its_verdict_graph_and_identities() {
    let (folder, moments) = (tempfile::tempdir().unwrap(), Moments::of(&table(1.0, 0.0)).unwrap());
    let solution = Slcd::default().solve(&moments, Progress::SILENT).unwrap();
    let mut claimed = claim(folder.path(), Slcd::default(), &slcd::solution_files(true));
    let details = slcd::stage_solution(&mut claimed, &solution, &moments, &[], Some(&About::default())).unwrap();
    claimed.commit(details).unwrap();
    let files = read(folder.path(), &slcd::solution_files(true));
    assert_eq!(Vec::from_iter(files.keys()), ["edges.svg", "graph.svg", "report.html"]);
    for words in [
        "Verdict: exact.",
        "2 linear equations",
        "2 roots: &lt;script&gt;, =1+1.",
        "a&quot;b,c = ",
        "Solver: exchange.",
    ] {
        assert!(files["report.html"].contains(words), "{words}");
    }
}
