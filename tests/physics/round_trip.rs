use crate::shell::Shell;
use crate::support::{fields, monthly, python, rectilinear, save, table};
use hindcause::data::netcdf::{self, Selection};
use hindcause::data::{Calendar, Date, Dates, Geography, Grid, Position, Series, Site};
use serde_json::json;

fn value(step: usize, site: Site) -> f64 {
    if step == 1 && site.cell == Some(0) { f64::NAN } else { (step + 10 * site.field) as f64 / 3.0 + site.position.lat }
}

fn read_back(series: &Series) -> Series {
    let shell = Shell::new();
    let path = save(&shell, "series.nc", series);
    let variables = netcdf::variables(&path).unwrap().into_iter().map(|variable| variable.name).collect();
    netcdf::read(&path, &Selection { variables, ..Default::default() }, &Default::default(), None).unwrap().data
}

fn assert_reads_back(series: &Series) {
    // NaN does not equal itself, but its text does.
    assert_eq!(format!("{:?}", read_back(series)), format!("{series:?}"));
}

#[test]
fn grids_read_back_in_every_calendar_and_with_members() {
    let grid = rectilinear(&[-2.5, 2.5], &[170.0, 180.0, 190.0]);
    use Calendar::*;
    for calendar in [Standard, ProlepticGregorian, Julian, Noleap, AllLeap, Day360] {
        for year in [0, 1582, 1999] {
            assert_reads_back(&monthly(fields(&["sst"], &grid, &[], 14, value), calendar, year, 16));
        }
    }
    let run =
        |shift| monthly(fields(&["a", "b"], &grid, &[], 3, |step, site| value(step + shift, site)), Noleap, 2000, 1);
    assert_reads_back(&Series::stack(vec![("r1".into(), run(0)), ("r2".into(), run(5))]).unwrap());
}

#[test]
fn curvilinear_grids_stations_and_plain_tables_read_back() {
    let centres = [(0.0, 0.0), (1.0, 5.0), (5.0, -1.0), (6.5, 4.0)].map(|(lat, lon)| Position { lat, lon });
    assert_reads_back(&fields(&["sst"], &Grid::Curvilinear { columns: 2, centres: centres.into() }, &[], 3, value));
    let plain = table(&["Tromsø", "a\"b,c", "=1+1"], 3, |step, column| (step * column) as f64 + 0.1);
    let steps = (0..3).map(|step| Date { second: 1801 * step, ..Date::new(2020, 2, 29) }).collect();
    let plain = plain.with_dates(Dates { calendar: Calendar::Standard, steps }).unwrap();
    assert_reads_back(&plain);
    let stations = Geography::from_positions(centres[..3].iter().map(|&position| Some(("rain", position))));
    assert_reads_back(&plain.with_geography(stations).unwrap());
}

#[test]
#[ignore = "needs Python in HINDCAUSE_PYTHON"]
fn fields_at_the_same_stations_share_them_in_python() {
    let sites = [("tas", 44.5), ("tas", 48.0), ("pr", 44.5), ("pr", 48.0)];
    let stations = Geography::from_positions(sites.map(|(field, lat)| Some((field, Position { lat, lon: -lat }))));
    let names = ["tas_Halifax", "tas_Victoria", "pr_Halifax", "pr_Victoria"];
    let series = table(&names, 3, |step, column| (step * column) as f64).with_geography(stations).unwrap();
    let (shell, series) = (Shell::new(), monthly(series, Calendar::Standard, 1991, 1));
    assert_reads_back(&series);
    save(&shell, "series.nc", &series);
    let script = "d = xr.open_dataset('series.nc').sel(station='Victoria')\nfound = [d.tas, d.pr]";
    assert_eq!(python(shell.0.path(), script), json!([[0.0, 1.0, 2.0], [0.0, 3.0, 6.0]]));
}

#[test]
#[ignore = "needs Python in HINDCAUSE_PYTHON"]
fn longitudes_rise_across_greenwich_and_land_is_missing_in_python() {
    let (shell, grid) = (Shell::new(), rectilinear(&[0.0], &[350.0, 0.0, 10.0]));
    let series = monthly(fields(&["sst"], &grid, &[1], 1, |_, site| site.position.lon), Calendar::Standard, 1991, 16);
    let back = read_back(&series);
    assert_eq!(back.names(), ["lat0_lon-10", "lat0_lon0", "lat0_lon10"]);
    assert_eq!(format!("{:?}", back.row(0)), "[350.0, NaN, 10.0]");
    save(&shell, "series.nc", &series);
    let script = "d = xr.open_dataset('series.nc')\nfound = [d.sst.sel(lon=slice(-10, 0)), str(d.time.values[0])[:13]]";
    assert_eq!(python(shell.0.path(), script), json!([[[[350.0, null]]], "1991-01-16T00"]));
}
