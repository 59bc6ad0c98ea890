//! Files that are cut short, corrupt, or too large.

use crate::support::*;
use hindcause::Error;
use netcdf_writer::NcWriteOptions;

/// Classic files with and without records, and a NetCDF-4 file, each with the stride at which it is tried.
fn files() -> [(Vec<u8>, usize); 3] {
    let classic = |file: Nc, options| {
        let file = file.variable("time", "time", &[0, 1]).text("units", "days since 2000-01-01");
        let file = file.grid(&[0.0, 5.0], &[0.0, 5.0]).variable("maps", "time lat lon", &count_to(8));
        (file.variable("last", "time", &[1, 2]).bytes(options), 1)
    };
    [
        classic(Nc::default().dimension("time", 2), NcWriteOptions::classic()),
        classic(Nc::default().unlimited("time"), NcWriteOptions::cdf5()),
        (std::fs::read(fixture("chunks.nc")).unwrap(), 53),
    ]
}

#[test]
fn a_truncated_file_is_refused_wherever_it_ends() {
    for (bytes, stride) in files() {
        read(&save(&bytes), "--var maps").unwrap();
        for length in (0..bytes.len()).rev().step_by(stride) {
            let file = save(&bytes[..length]);
            let message = refusal(read(&file, "--var maps"));
            assert_says(&message, "truncated");
            assert_says(&message, &file.display().to_string());
        }
    }
}

#[test]
fn a_wrong_byte_never_causes_more_than_an_error() {
    for (bytes, stride) in files() {
        let mut refused = 0;
        for (at, wrong) in (0..bytes.len()).step_by(stride).flat_map(|at| [(at, 0x7f), (at, 0)]) {
            let mut bytes = bytes.clone();
            bytes[at] = wrong;
            match read(&save(&bytes), "--var maps --coarsen 2") {
                Ok(_) => {}
                Err(Error::Input(_)) => refused += 1,
                Err(other) => panic!("{other:?}"),
            }
        }
        assert!(refused > 50, "{refused}");
    }
}

#[test]
fn vast_claims_are_refused_before_anything_is_read() {
    let message = refusal(read(&fixture("vast_field.nc"), ""));
    assert_says(message, "has 50000000000 values, and the limit is 250000000; take less with");
    assert_says(refusal(read(&fixture("vast_field.nc"), "--time 2000")), "more than it can hold");
    assert_says(refusal(read(&fixture("vast_grid.nc"), "")), "claims 2000000000 values");
}

#[test]
fn a_file_without_steps_or_data_says_so() {
    assert_says(Nc::default().unlimited("time").variable::<f32>("x", "time", &[]).error(""), "\"time\" is empty");
    assert_says(Nc::days(3).error(""), "no variable with data");
    assert_says(refusal(read(&fixture("absent.nc"), "")), "absent.nc: cannot be read");
}
