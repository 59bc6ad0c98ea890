//! Levels that could be mistaken for each other, within a file and between files.

use crate::support::*;

/// Each value is its level, from the day `first` on.
fn at_levels(levels: &[f64], units: &str, first: i32) -> Nc {
    let file = Nc::default().axis("time", &[first, first + 1]).text("units", "days since 2000-01-01");
    let file = file.axis("plev", levels).text("units", units).grid(&[0.0], &[5.0]);
    file.variable("z", "time plev lat lon", &levels.repeat(2))
}

fn at_scalar_level(name: &str, level: f64, units: &str) -> Nc {
    let file = Nc::days(2).variable("level", "", &[level]).text("units", units).grid(&[0.0], &[5.0]);
    file.variable(name, "time lat lon", &[level; 2]).text("coordinates", "level")
}

#[test]
fn a_level_with_two_readings_needs_its_unit() {
    let file = at_levels(&[85_000.0, 50_000.000_000_01, 500.0], "Pa", 0);
    assert_says(
        file.error("--level 500"),
        "has both 500 hPa and 500 Pa; give the level with its unit, as 500hPa or 500Pa",
    );
    for (level, pascals, said) in [
        ("500hPa", 50_000.0, "Took z at 500 hPa."),
        ("500mb", 50_000.0, "Took z at 500 hPa."),
        ("50000", 50_000.0, "Took z at 500 hPa."),
        ("500Pa", 500.0, "Took z at 5 hPa."),
        ("850", 85_000.0, "Took z at 850 hPa."),
    ] {
        let loaded = load(&[&file.save()], &format!("--level {level}")).unwrap();
        assert_close(loaded.data.row(0), &[pascals]);
        assert_eq!(loaded.record.steps[1], said);
    }
    assert_says(file.error("--level 500m"), "has no \"500m\"");
}

#[test]
fn a_scalar_level_can_be_asked_for() {
    let file = at_scalar_level("z", 50_000.0, "Pa");
    assert_eq!(file.read("--level 500").data.row(0), [50_000.0]);
    assert_says(file.error("--level 850"), "the file has only z at 500 hPa");

    let (surface, aloft) = (at_scalar_level("t", 2.0, "m").save(), at_levels(&[500.0, 850.0], "hPa", 0).save());
    let loaded = load(&[&surface, &aloft], "--level 850").unwrap();
    assert_eq!(loaded.data.row(0), [2.0, 850.0]);
    assert_eq!(loaded.record.steps[2..4], ["Took t at 2 m.", "Took z at 850 hPa."]);
}

#[test]
fn files_at_other_levels_are_other_variables() {
    let files = [
        at_levels(&[500.0], "hPa", 0).save(),
        at_scalar_level("z", 850.0, "hPa").save(),
        at_levels(&[50_000.0], "Pa", 2).save(),
        at_levels(&[850.0], "mb", 2).save(),
    ];
    let files = files.each_ref().map(|file| &**file);
    for options in ["", "--level 500,850"] {
        let series = load(&files, options).unwrap().data;
        assert_eq!(series.names(), ["z_plev500_lat0_lon5", "z_level850_lat0_lon5"]);
        assert_eq!(values(&series), [500.0, 850.0, 500.0, 850.0, 50_000.0, 850.0, 50_000.0, 850.0]);
    }
    assert_eq!(load(&[files[0], files[2]], "").unwrap().data.names(), ["lat0_lon5"]);
}
