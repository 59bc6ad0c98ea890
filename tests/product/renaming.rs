//! `--rename`.

use crate::shell::Shell;
use crate::support::{days, scattered};
use hindcause::data::input::Input;

fn shell() -> Shell {
    let shell = Shell::new();
    let cells = |row: usize, _| format!("{},{},{}", scattered(row), -scattered(row), ["x", "y", "z"][row % 3]);
    shell.write_dated("a.csv", "value,b,kind", &days(2020, 30), cells);
    shell.write_dated("rain.csv", "value", &days(2020, 30), |row, _| scattered(row + 3).to_string());
    shell
}

#[test]
fn options_and_results_use_the_new_names() {
    let shell = shell();
    for (options, names, first) in [
        ("--rename value=b,b=value --drop value,kind", "b", &[0.5][..]),
        ("--rename kind=sort,value=v --columns sort,v", "v sort=y sort=z", &[0.5, 0.0, 0.0]),
        ("rain.csv --rename rain.csv/value=rain --columns rain,value", "value rain", &[0.5, 9.5]),
    ] {
        let data = shell.load(&format!("a.csv {options}")).data;
        assert_eq!((data.names().join(" ").as_str(), data.row(0)), (names, first));
    }
    shell.cannot_load("a.csv --rename c=d", "no variable \"c\" to rename");
    shell.cannot_load("a.csv --rename value=b", "two columns are named \"b\"");
}

#[test]
fn a_recipe_renames_new_data() {
    let shell = shell();
    let fitted = shell.load("a.csv --rename kind=sort,value=v");
    let paths = [shell.0.path().join("a.csv")];
    let again = fitted.recipe.read(&paths, fitted.data.names().to_vec(), &Input::default()).unwrap().data;
    assert_eq!((again.category(2), &again), (Some(("sort", "y")), &fitted.data));
}

#[test]
fn a_field_takes_its_cells_along() {
    let shell = Shell::new();
    shell.write_dated("a.csv", "tos_lat0_lon0,tos_lat0_lon5", &days(2020, 5), |row, _| format!("{},1", scattered(row)));
    let data = shell.load("a.csv --rename tos=sst").data;
    assert_eq!(data.names(), ["sst_lat0_lon0", "sst_lat0_lon5"]);
    assert_eq!(data.geography().unwrap().fields[0].name, "sst");
}
