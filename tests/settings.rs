//! The schema of the settings, and the Python classes that are generated from it.

use hindcause::base::settings::{About, Count, Kind, Settings};
use hindcause::data::input::Input;
use hindcause::data::region::Surface;
use hindcause::{Cadre, Forecaster, Slcd};
use std::fs;
use std::path::Path;

#[test]
fn options_are_set_by_their_names() {
    let mut cadre = Cadre::default();
    for (name, value) in [("latent-lags", "2"), ("keep-trends", "true"), ("width", "8"), ("max-distance", "none")] {
        cadre.set(name, value).unwrap();
    }
    ["a, b", "c"].into_iter().for_each(|tier| cadre.set("tier", tier).unwrap());
    assert_eq!((cadre.latent_lags, cadre.keep_trends, cadre.paper.prior_width), (Some(2), true, 8));
    assert_eq!(cadre.knowledge.tiers, [vec!["a", "b"], vec!["c"]]);
    assert_eq!(cadre.knowledge.max_distance, Some(f64::INFINITY));

    let (mut slcd, mut input) = (Slcd::default(), Input::default());
    slcd.set("no-finish", "true").unwrap();
    assert!(!slcd.smoothing.finish);
    for (name, value) in [("columns", "a,b"), ("columns", "c"), ("select", "band=1,2"), ("only", "sea")] {
        input.set(name, value).unwrap();
    }
    assert_eq!(input.table.columns, ["a", "b", "c"]);
    assert_eq!((input.selection.entries, input.region.only), (vec!["band=1,2".into()], Some(Surface::Ocean)));
}

#[test]
fn a_refused_value_changes_nothing() {
    let mut input = Input::default();
    let mut refusal = |name, value| input.set(name, value).unwrap_err().to_string();
    assert_eq!(refusal("rename", "a=b,c"), r#"rename cannot be "a=b,c": expected OLD=NEW"#);
    assert_eq!(refusal("only", "air"), r#"only cannot be "air": expected one of land, ocean"#);
    assert_eq!(refusal("lags", "1"), r#"there is no setting "lags""#);
    assert_eq!(input, Input::default());
}

const HEAD: &str = r#""""The options of the estimators. tests/settings.rs generates this file from the library's schema."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._forms import Path

#: Two ends, of which either may be None for times; or text as on the command line.
Range = str | int | tuple[Any, Any] | slice
Labels = Hashable | Iterable[Hashable]
"#;

fn annotation(about: &About) -> String {
    match (about.name, about.kind) {
        // The Python package turns its own forms of these into text.
        ("missing", _) => r#"float | Literal["auto", "none"]"#,
        ("series", _) => "Hashable",
        ("rename", _) => "Mapping[Hashable, str]",
        ("select", _) => "Mapping[Hashable, Labels]",
        ("lat" | "lon" | "time" | "base", _) => "Range",
        ("bounds", _) => "Mapping[Hashable, tuple[float | None, float | None]]",
        ("circular", _) => "Mapping[Hashable, float]",
        ("quantiles", _) => "Iterable[float]",
        ("season", _) => "str | Iterable[int | str]",
        ("average", _) => r#"Literal["hour", "day", "month", "season", "year"] | int"#,
        _ if about.count != Count::One => "Labels",
        (_, Kind::Switch) => return "bool = False".into(),
        (_, Kind::Choice(choices)) => {
            return format!("Literal{:?} | None = None", Vec::from_iter(choices.iter().map(|choice| choice.name)));
        }
        (_, Kind::Whole) => "int",
        (_, Kind::Number) => "float",
        (_, Kind::Text) => "str",
        (_, Kind::Path) => "Path",
    }
    .to_owned()
        + " | None = None"
}

fn class<T: Settings + Default>(name: &str, doc: &str, is_included: fn(&About) -> bool) -> String {
    let mut text =
        format!("\n\n@dataclass(kw_only=True, repr=False, eq=False)\nclass {name}:\n    \"\"\"{doc}\"\"\"\n\n");
    for setting in T::schema().iter().filter(|setting| is_included(&setting.about)) {
        let default = setting.shown_default().map_or(String::new(), |default| format!(" Default: {default}."));
        let mut line = String::from("    #:");
        for word in format!("{}.{default}", setting.about.help).split(' ') {
            if line.chars().count() + word.chars().count() >= 120 {
                text += &(std::mem::replace(&mut line, "    #:".into()) + "\n");
            }
            line = format!("{line} {word}");
        }
        text += &format!("{line}\n    {}: {}\n", setting.about.name.replace('-', "_"), annotation(&setting.about));
    }
    text
}

/// The estimators declare the others themselves: some as dicts, and `split` as an argument of `backtest`.
fn is_plain_keyword(about: &About) -> bool {
    about.heading.is_none() && !["seed", "horizon", "split"].contains(&about.name)
}

#[test]
fn the_python_options_are_up_to_date() {
    let fresh = [
        HEAD.to_owned(),
        class::<Input>("InputOptions", "How to read and prepare the data.", |_| true),
        class::<Cadre>("CadreOptions", "The options of `hindcause cadre`.", is_plain_keyword),
        class::<Slcd>("SlcdOptions", "The options of `hindcause slcd`.", is_plain_keyword),
        class::<Forecaster>("ForecasterOptions", "The options of `hindcause forecast`.", is_plain_keyword),
    ]
    .concat();
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("bindings/python/python/hindcause/_settings.py");
    let written = Path::new(env!("CARGO_TARGET_TMPDIR")).join("_settings.py");
    fs::write(&written, &fresh).unwrap();
    assert!(
        fs::read_to_string(&committed).is_ok_and(|own| own == fresh),
        "the Python options are stale; run: cp {} {}",
        written.display(),
        committed.display()
    );
}
