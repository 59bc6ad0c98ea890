use crate::shell::{Shell, json};
use hindcause::Error;
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::PaperSettings;
use hindcause::cadre::{Cadre, Estimator};
use hindcause::data::table::Source;
use hindcause::data::{Knowledge, NamedEdge, Series};

pub fn rules(rows: &str) -> Knowledge {
    hindcause::data::read_rules(Source::Bytes(format!("rule,cause,effect,lag\n{rows}").as_bytes())).unwrap()
}

/// Columns of noise, except that `flat` is constant and the last repeats the first if it is named `copy…`.
fn noise(names: Vec<String>, steps: usize) -> Series {
    let (mut rng, mut values) = (Rng::new(1), Vec::new());
    for step in 0..steps {
        for name in &names {
            values.push(match name {
                _ if name == "flat" => 1.0,
                _ if name.starts_with("copy") => values[step * names.len()],
                _ => rng.normal(),
            });
        }
    }
    Series::new(names, values).unwrap().located_by_names()
}

fn refusal(settings: Cadre) -> String {
    let names = ["a", "b", "c", "flat"].map(String::from).into_iter().chain((0..17).map(|i| format!("x{i}")));
    match settings.fit(&noise(names.collect(), 100), Progress::SILENT) {
        Err(Error::Input(cause)) => cause,
        other => panic!("{:?}", other.map(|fit| fit.choices)),
    }
}

#[test]
fn contradictions_are_refused_by_name() {
    let tiers = |tiers: [&str; 2]| Knowledge {
        tiers: tiers.map(|tier| tier.split(',').map(String::from).collect()).into(),
        ..rules("require,a,b,2")
    };
    let crowd = String::from_iter((0..17).map(|i| format!("require,x{i},a\n")));
    let cases = [
        (rules("require,a,b\nforbid,a,b"), r#"the edge "a" -> "b" at lag 0 is required, but it is also forbidden"#),
        (rules("require,a,b,1\nforbid-link,b,a,1"), r#""a" -> "b" at lag 1 is required, but it is also forbidden"#),
        (rules("require,a,b\nrequire,b,c\nrequire,b,x0\nrequire,c,a"), r#"required edges among "a", "b", "c""#),
        (rules("require,a,a"), "cannot cause itself in the same step"),
        (rules("forbid,a,B"), r#"names "B", which is not a column; the variables are "a", "b", "c""#),
        (rules("require,flat,a"), r#"the column "flat" was set aside"#),
        (rules("require,a,b,1e30"), "the lags end at 399"),
        (rules("require,a,b,30"), "at least 120 rows"),
        (rules(&crowd), r#""a" has 17 required parents, and the limit is 16"#),
        (tiers(["b,flat", "a"]), "its cause is in a later tier"),
        (tiers(["a,c", "b,c"]), r#""c" is in two tiers"#),
        (Knowledge { max_distance: Some(5.0), ..Default::default() }, "needs coordinates"),
        (Knowledge { max_distance: Some(-5.0), ..Default::default() }, "must not be negative, and is -5"),
    ];
    for (knowledge, cause) in cases {
        let message = refusal(Cadre { knowledge, ..Cadre::default() });
        assert!(message.contains(cause), "{message}");
    }
    let lagged = Cadre { knowledge: rules("require,a,b,2"), ..Cadre::default() };
    assert!(refusal(Cadre { lags: Some(1), ..lagged.clone() }).ends_with("lag 2 is required, but the lags end at 1"));
    assert!(refusal(Cadre { independent_rows: true, ..lagged }).ends_with("independent rows have no lags"));
}

#[test]
fn a_distance_mask_lets_a_grid_have_more_columns_than_rows() {
    let cells = || (0..80).map(|cell| format!("lat{}_lon{}", cell / 10, cell % 10));
    let fit = |names: Vec<String>, km| {
        let paper = PaperSettings { prior_width: 4, prior_depth: 1, batch: 4, steps: 1, ..Default::default() };
        let knowledge = Knowledge { max_distance: Some(km), ..Default::default() };
        let settings = Cadre { estimator: Estimator::Paper, latents: Some(1), paper, knowledge, ..Cadre::default() };
        let warnings = settings.fit(&noise(names, 64), Progress::SILENT).map_err(|cause| cause.to_string())?.warnings;
        let about_rank = warnings.into_iter().filter(|one| ["rank-deficient", "dependent-columns"].contains(&one.code));
        Ok::<_, String>(String::from_iter(about_rank.map(|warning| warning.message)))
    };
    assert_eq!(fit(cells().collect(), 160.0).unwrap(), "");
    let with_copy = cells().chain(["copy_lat0_lon0".into()]).collect();
    assert!(fit(with_copy, 160.0).unwrap().ends_with(r#": "lat0_lon0", "copy_lat0_lon0"."#));
    // With fewer rows than neighbours, every column depends on the others, and none is blamed for it.
    assert_eq!(fit(cells().collect(), 600.0).unwrap(), "");
}

#[test]
fn rules_are_read_as_people_write_them() {
    let text = "My rules\r\n\r\nCause;Effect;Rule;Lag;Why\r\nair temp;b;Require;1,0;physics\r\n# b;c;forbid\r\n;;;;\r\nb;c;forbid link;any\r\n";
    let expected = Knowledge {
        required: vec![NamedEdge::new("air temp", "b", Some(1))],
        forbidden_links: vec![NamedEdge::new("b", "c", None)],
        ..Default::default()
    };
    assert_eq!(hindcause::data::read_rules(Source::Bytes(text.as_bytes())).unwrap(), expected);

    for (text, cause) in [
        ("require,a,b", r#"there is no column "rule"; the header should be rule,cause,effect,lag"#),
        ("rule,cause,effect\nallow,a,b", r#"in the row "allow,a,b", the rule must be require, forbid or forbid-link"#),
        ("rule,cause,effect\nforbid,a", "the effect is missing"),
        ("rule,cause,effect\nforbid,a,b,1", "more cells than the header"),
        ("rule,cause,effect,lag\nforbid,a,b,-1", "the lag must be a whole number"),
    ] {
        let message = hindcause::data::read_rules(Source::Bytes(text.as_bytes())).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_summary_records_the_knowledge_and_not_its_files() {
    let shell = Shell::new();
    shell.succeeds("simulate --out w --observed 4 --latents 1 --steps 200");
    shell.write("rules.csv", "rule,cause,effect,lag\nrequire,x0,x1,5\nforbid,x3,x0,\n");
    shell.write("places.csv", "name,lat,lon\nx0,0,0\nx1,0,1\nx2,0,2\n");
    let fit = "cadre w/data.csv --out r --latents 0 --knowledge rules.csv --coordinates places.csv";
    shell.refuses(&format!("{fit} --max-distance 100 --drop x3"), "it spans 111.2 km");
    shell.refuses(&format!("{fit} --max-distance 200 --drop x1"), r#"the column "x1" was set aside"#);

    shell.succeeds(&format!("{fit} --max-distance 200 --drop x3 --tier x0,x3 --tier x1,x2"));
    let summary = json(&shell.read("r/summary.json"));
    let knowledge = &summary["settings"]["model"]["knowledge"];
    assert_eq!(knowledge["required"], json(r#"[{"cause": "x0", "effect": "x1", "lag": 5}]"#));
    assert_eq!(knowledge["tiers"], json(r#"[["x0"], ["x1", "x2"]]"#));
    assert_eq!(summary["settings"]["input"]["coordinates"], "places.csv");
    assert!(summary["choices"][1]["reason"].as_str().unwrap().contains("of up to 5."));
    shell.refuses(&format!("{fit} --max-distance 300 --drop x3"), "other settings");
    shell.succeeds(&format!("{fit} --max-distance none --overwrite"));
    shell.refuses(fit, "other settings");
    shell.write("places.csv", "name,lat,lon\nx0,0,0\nx1,0,1\nx2,0,3\n");
    shell.refuses(&format!("{fit} --max-distance none"), "another input");
}
