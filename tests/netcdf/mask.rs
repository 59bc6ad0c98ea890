//! Keeping the land, the ocean, or what a file marks.

use crate::support::*;

const NAN: f64 = f64::NAN;
/// Along 20° N: the Sahara twice, and the Pacific twice.
const LON: [f64; 4] = [0.0, 10.0, 150.0, 210.0];

fn air() -> Nc {
    Nc::days(1).grid(&[20.0], &LON).variable("tas", "time lat lon", &count_to(4))
}

/// What is kept with a mask of these values, which is stored in the other convention.
fn kept(mask: [f64; 4], options: &str) -> Vec<f64> {
    let mask = Nc::default().grid(&[20.0], &[0.0, 10.0, 150.0, -150.0]).variable("m", "lat lon", &mask).save();
    values(&air().read(&format!("--mask {} {options}", mask.display())).data)
}

#[test]
fn the_coastlines_tell_land_from_ocean() {
    assert_eq!(air().read("--only land").data.row(0), [0.0, 1.0]);
    let ocean = air().read("--only ocean").data;
    assert_eq!((ocean.row(0), grid(&ocean)), (&[2.0, 3.0][..], Some(&rectilinear(&[20.0], &LON))));
    assert_close(air().read("--only ocean --coarsen 3").data.row(0), &[2.0, 3.0]);
    assert_says(air().error("--only ocean --lon 0:10"), "all the data lie on land");
    assert_says(air().error("--mask ocean"), "use --only ocean");
}

#[test]
fn a_mask_keeps_what_it_marks() {
    for mask in [
        [0.0, 1.0, 1.0, 0.0],
        [0.4, 0.5, 1.0, 0.0],
        [40.0, 50.0, 100.0, 0.0],
        [12.5, 50.0, 87.5, 0.0],
        [0.0, 1.0, 3.0, NAN],
        [NAN, 0.0, 0.0, NAN],
    ] {
        assert_eq!(kept(mask, ""), [1.0, 2.0], "{mask:?}");
    }
}

#[test]
fn a_land_mask_may_mark_either_surface_and_overrules_the_coastlines() {
    for mask in [[100.0, 20.0, 0.0, 0.0], [0.0, 1.0, 1.0, 1.0]] {
        assert_eq!(kept(mask, "--only ocean"), [1.0, 2.0, 3.0]);
        assert_eq!(kept(mask, "--only land"), [0.0]);
    }
}

#[test]
fn a_mask_is_found_beside_the_data_and_must_share_their_grid() {
    let file = air().variable("lsm", "time lat lon", &[1, 1, 0, 0]).variable("basin", "lat lon", &[0, 0, 0, 1]).save();
    let options = format!("--mask {}", file.display());
    assert_eq!(air().read(&options).data.row(0), [0.0, 1.0]);
    assert_eq!(air().read(&format!("{options} --mask-var basin")).data.row(0), [3.0]);
    assert_says(air().error(&format!("{options} --lon 150")), "the mask leaves no cell");
    let other = Nc::days(1).grid(&[21.0], &[0.0]).variable("tas", "time lat lon", &[1]);
    assert_says(other.error(&options), "the mask has no cell at lat21_lon0");
}
