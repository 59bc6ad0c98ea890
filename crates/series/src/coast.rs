//! The outlines of the land, from Natural Earth at 1:50 million. See `assets/README.md`.

use crate::Position;
use std::sync::LazyLock;

const PER_DEGREE: f64 = 100.0;

/// The shore of one island or continent, or of the Caspian Sea, as longitudes and latitudes. The last point joins the
/// first. Longitudes start at -180 or later and run on past 180; Antarctica is closed along the date line and the pole.
pub(crate) type Outline = Vec<[f64; 2]>;

static OUTLINES: LazyLock<Vec<Outline>> = LazyLock::new(|| {
    let rings: Vec<Vec<[i32; 2]>> =
        postcard::from_bytes(include_bytes!("../assets/land.bin")).expect("the built-in coastlines are valid");
    let advance = |at: &mut [i32; 2], step: [i32; 2]| {
        *at = [at[0] + step[0], at[1] + step[1]];
        Some(at.map(|hundredths| f64::from(hundredths) / PER_DEGREE))
    };
    rings.into_iter().map(|steps| steps.into_iter().scan([0, 0], advance).collect()).collect()
});

/// For each whole degree east of Greenwich, the pieces of shore that reach into it, moved by whole turns to lie there.
static SHORES: LazyLock<Vec<Vec<[[f64; 2]; 2]>>> = LazyLock::new(|| {
    let mut shores = vec![Vec::new(); 360];
    for outline in outlines() {
        for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            for degree in from[0].min(to[0]).floor() as i32..from[0].max(to[0]).ceil() as i32 {
                let own = degree.rem_euclid(360);
                shores[own as usize].push([from, to].map(|[lon, lat]| [lon + f64::from(own - degree), lat]));
            }
        }
    }
    shores
});

/// The outlines of all land masses, decoded on first use.
pub fn outlines() -> &'static [Outline] {
    &OUTLINES
}

/// Whether a point is on land, to within a few kilometres. Lakes count as land, and the Caspian as sea.
pub fn is_land(position: Position) -> bool {
    let lon = position.lon.rem_euclid(360.0) % 360.0;
    let lies_north = |[from, to]: &&[[f64; 2]; 2]| {
        (from[0] <= lon) != (to[0] <= lon)
            && from[1] + (to[1] - from[1]) * (lon - from[0]) / (to[0] - from[0]) > position.lat
    };
    // The North Pole is at sea, and each shore on the way there changes that.
    SHORES[lon as usize].iter().filter(lies_north).count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn land_and_sea_are_told_apart_in_both_conventions() {
        let land =
            [(48.9, 2.3), (40.0, -100.0), (40.0, 260.0), (67.0, 180.0), (67.0, -178.0), (-90.0, 0.0), (20.0, 0.0)];
        let sea = [(0.0, 180.0), (0.0, -180.0), (42.0, 51.0), (90.0, 0.0), (35.0, 18.0), (0.0, 360.0), (0.0, -1e-20)];
        for (places, expected) in [(land, true), (sea, false)] {
            places.iter().for_each(|&(lat, lon)| assert_eq!(is_land(Position { lat, lon }), expected, "{lat} {lon}"));
        }
    }

    #[test]
    fn land_covers_29_percent_of_the_earth() {
        let equal_areas = (0..200).map(|row| ((f64::from(row) + 0.5) / 100.0 - 1.0).asin().to_degrees());
        let points = equal_areas.flat_map(|lat| (0..360).map(move |lon| Position { lat, lon: f64::from(lon) }));
        let share = points.filter(|&point| is_land(point)).count() as f64 / 72_000.0;
        assert!((0.28..0.30).contains(&share), "{share}");
    }
}
