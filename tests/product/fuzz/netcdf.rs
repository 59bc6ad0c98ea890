//! The bytes of classic and NetCDF-4 files.

use super::mutate::{self, pick};
use super::{fuzz, values};
use crate::nc::{Doubles, Nc, Shorts, fixture};
use crate::shell::Shell;
use hindcause::Result;
use hindcause::base::random::Rng;
use netcdf_writer::NcWriteOptions;

/// A packed field with bounds, versions and levels. It has only integers, so no damage to a value can make it NaN.
fn classic(rng: &mut Rng) -> Vec<u8> {
    let file = if rng.below(2) == 0 { Nc::default().unlimited("time") } else { Nc::default().dimension("time", 3) };
    let file = file.variable("time", "time", &[1, 2, 3]).text("units", "days since 2000-01-01").text("bounds", "ends");
    let file = file.dimension("two", 2).variable("ends", "time two", &[0, 1, 1, 2, 2, 3]).axis("expver", &[1, 5]);
    let file = file.axis("plev", &[500, 850]).text("units", "hPa").grid(&[0.0, 5.0], &[0.0, 5.0]);
    let file = file.variable("x", "time expver plev lat lon", &Vec::from_iter(0..48i16));
    let file = file.attribute("scale_factor", Doubles(vec![0.5])).attribute("flag_values", Shorts(vec![-1]));
    let formats = [NcWriteOptions::classic, NcWriteOptions::offset64, NcWriteOptions::cdf5];
    file.text("cell_methods", "time: mean").bytes(pick(&formats, rng)())
}

/// Reads a file that has no gaps, so any that come without a warning are made up.
fn read(shell: &Shell, bytes: &[u8], options: &str, rng: &mut Rng) -> Result<()> {
    let mut bytes = mutate::bytes(bytes, rng);
    if rng.below(10) == 0 {
        bytes.truncate(rng.below(bytes.len()));
    }
    shell.write_bytes("input", &bytes);
    let region = pick(&["", "", " --lat 0:60 --lon -30:30", " --coarsen 2"], rng);
    eprintln!("{options}{region}");
    let loaded = shell.try_load(&format!("input {options}{region}"))?;
    let (series, is_warned) = (&loaded.data, !loaded.record.warnings.is_empty());
    assert!(values(series).all(|value| value.is_finite() || value.is_nan() && is_warned), "a value is not finite");
    let dates = series.dates();
    assert!(dates.is_none_or(|dates| dates.steps.iter().all(|&date| dates.calendar.has(date))), "{dates:?}");
    Ok(())
}

#[test]
fn classic_files() {
    fuzz(500, |shell, rng| read(shell, &classic(rng), "--level 500", rng));
}

#[test]
fn hdf5_files() {
    let variables = [
        ("chunks.nc", "maps"),
        ("chunks.nc", "ragged"),
        ("chunks.nc", "series"),
        ("groups.nc", "rivers/height"),
        ("unusual.nc", "big"),
    ];
    fuzz(300, |shell, rng| {
        let (file, variable) = pick(&variables, rng);
        read(shell, &std::fs::read(fixture(file)).unwrap(), &format!("--var {variable}"), rng)
    });
}
